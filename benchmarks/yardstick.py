"""The first paper's protocol as a competent researcher would write it, one model at a time.

It shares no code with labelwh. `benchmarks.sweep` hands it labelwh's folds, already encoded, and
it prints each family's CPU seconds and each model's scores as JSON.
"""

import copy
import json
import sys
import time

import numpy as np
import torch
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from torch import nn

FOREST_GRID = {
    "n_estimators": [200, 500],
    "max_depth": [None, 8, 16],
    "min_samples_leaf": [1, 2, 5],
}
XGBOOST_GRID = {
    "eta": [0.03, 0.1],
    "max_depth": [3, 6],
    "min_child_weight": [1, 5],
    "subsample": [0.8, 1.0],
}


def training_sets(fold):
    """Table 6: each strategy's rows, targets and weights."""
    y, panels = fold["y"], fold["panels"]
    certain, rated = ~np.isnan(y), ~np.isnan(fold["reference"])
    z = StandardScaler().fit_transform(fold["x"].astype(float))
    highest = np.fmax.reduce(panels, axis=1)

    def labeled(uncertain, labels):
        rows = np.flatnonzero(certain | uncertain)
        return rows, np.where(certain, y, labels)[rows], np.ones(len(rows))

    def weighted(rows, targets, _):
        enters = np.isin(np.arange(len(y)), rows)
        propensity = LogisticRegression(max_iter=1000).fit(z, enters).predict_proba(z[rows])[:, 1]
        weights = 1 / propensity.clip(0.05)
        return rows, targets, weights / weights.mean()

    donors = NearestNeighbors(n_neighbors=1).fit(z[certain]).kneighbors(z)[1][:, 0]
    given = ~np.isnan(panels)
    repeated = np.nonzero(given)[0]
    each_rating = repeated, panels[given], 1 / given.sum(axis=1)[repeated]
    observed, agreed_low = labeled(False, y), labeled(fold["all_low"], highest)
    return {
        "observed_only": observed,
        "observed_only_ipw": weighted(*observed),
        "assume_uncertain_zero": labeled(True, 0),
        "nearest_neighbor": labeled(True, y[certain][donors]),
        "experts_all": tuple(map(np.append, observed, each_rating)),
        "experts_average": labeled(rated, fold["reference"]),
        "experts_max": labeled(rated, highest),
        "experts_agreement": labeled(fold["all_low"] | fold["all_high"], highest),
        "experts_agreement_zero": agreed_low,
        "experts_agreement_zero_ipw": weighted(*agreed_low),
    }


def tune(fold, grid, fit):
    scored = ~np.isnan(fold["y"]) & fold["held_out"]
    trials = []
    for settings in ParameterGrid(grid):
        p, y = fit(settings)(fold["x"][scored]), fold["y"][scored]
        trials.append((brier_score_loss(y, p), roc_auc_score(y, p), settings))
    least = min(brier for brier, _, _ in trials)
    tied = [trial for trial in trials if trial[0] <= least + 0.001]
    return max(tied, key=lambda trial: (trial[1], -trial[0]))[2]


def forests(fold):
    def fit(settings, rows, targets, weights):
        forest = RandomForestRegressor(**settings, random_state=int(fold["seed"]))
        forest.fit(fold["x"][rows], targets, None if (weights == 1).all() else weights)
        return lambda x: forest.predict(x).clip(0, 1)

    sets = training_sets(fold)
    inner = ~fold["held_out"][sets["observed_only"][0]]
    observed = [column[inner] for column in sets["observed_only"]]
    best = tune(fold, FOREST_GRID, lambda settings: fit(settings, *observed))
    return {name: fit(best, *columns)(fold["test_x"]) for name, columns in sets.items()}


def boosted_trees(fold):
    def fit(settings, rows, targets, weights):
        training, validation = (
            xgboost.DMatrix(fold["x"][rows[part]], targets[part], weight=weights[part])
            for part in (~fold["held_out"][rows], fold["held_out"][rows])
        )
        booster = xgboost.train(
            settings | {"objective": "binary:logistic", "seed": int(fold["seed"])},
            training,
            num_boost_round=1000,
            evals=[(validation, "validation")],
            early_stopping_rounds=20,
            verbose_eval=False,
        )
        return booster[: booster.best_iteration + 1].inplace_predict

    sets = training_sets(fold)
    best = tune(fold, XGBOOST_GRID, lambda settings: fit(settings, *sets["observed_only"]))
    return {name: fit(best, *columns)(fold["test_x"]) for name, columns in sets.items()}


def networks(fold):
    held_out = fold["held_out"]
    scaler = StandardScaler().fit(fold["x"][~held_out])
    columns = scaler.transform(fold["x"]), fold["y"], fold["reference"]
    training, validation = (
        [torch.tensor(column[part], dtype=torch.float32) for column in columns]
        for part in (~held_out, held_out)
    )
    test = torch.tensor(scaler.transform(fold["test_x"]), dtype=torch.float32)
    torch.manual_seed(int(fold["seed"]))
    return {
        f"w{omega}_l{alignment}": network(training, validation, omega, alignment)(test)
        .sigmoid()
        .numpy(force=True)[:, 0]
        for omega in (1, 2, 4, 8, 16, 32)
        for alignment in (0, 0.125, 0.25, 0.5, 1, 2, 4)
    }


def network(training, validation, omega, alignment):
    model = nn.Sequential(
        *(nn.Linear(training[0].shape[1], 128), nn.ReLU(), nn.Dropout(0.2)),
        *(nn.Linear(128, 64), nn.ReLU(), nn.Dropout(0.2)),
        nn.Linear(64, 1),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, weight_decay=1e-4)

    def objective(z, y, reference):
        logits, certain, rated = model(z)[:, 0], ~y.isnan(), ~reference.isnan()
        weights = torch.where(y[certain] == 0, omega, 1.0)
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits[certain], y[certain], weights, reduction="sum"
        ) / weights.sum().clamp(min=1)
        if alignment and rated.any():
            loss = loss + alignment * (logits[rated].sigmoid() - reference[rated]).square().mean()
        return loss

    least, best_epoch, best_state = np.inf, 0, None
    for epoch in range(200):
        model.train()
        for batch in torch.randperm(len(training[0])).split(64):
            optimizer.zero_grad()
            objective(*(column[batch] for column in training)).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            loss = objective(*validation).item()
        if loss < least:
            least, best_epoch, best_state = loss, epoch, copy.deepcopy(model.state_dict())
        elif epoch - best_epoch >= 10:
            break
    model.load_state_dict(best_state)
    return model


def scores(fold, p):
    certain = ~np.isnan(fold["test_y"])
    return {
        "auroc": roc_auc_score(fold["test_y"][certain], p[certain]),
        "brier": brier_score_loss(fold["test_y"][certain], p[certain].astype(float)),
        "mae": np.nanmean(np.abs(p - fold["test_reference"])),
    }


def main(paths):
    families = {"xgboost": boosted_trees, "forest": forests, "neural": networks}
    cpu, rows, started = dict.fromkeys(families, 0.0), [], time.perf_counter()
    for fold in (dict(np.load(path)) for path in paths):
        for family, fit in families.items():
            before = time.process_time()
            for name, p in fit(fold).items():
                rows.append({"model": f"{family}/{name}", "fold": int(fold["number"])})
                rows[-1] |= scores(fold, p)
            cpu[family] += time.process_time() - before
    json.dump({"cpu": cpu, "wall": time.perf_counter() - started, "scores": rows}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1:])
