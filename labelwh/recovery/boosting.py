"""XGBoost under each label-handling strategy."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import cross_entropy, sigmoid
from labelwh.recovery.stored import stored
from labelwh.recovery.strategies import STRATEGIES, Targets, observed_only, targets_of
from labelwh.recovery.tuning import Candidate, grid, tune
from labelwh.study.recovery import XGBoostSettings

if TYPE_CHECKING:
    from xgboost import Booster

    from labelwh.recovery.trees import Trees

REVISION = 1


def variants(settings: XGBoostSettings) -> list[Variant]:
    return [strategy.variant for strategy in STRATEGIES.values()]


def fit(cases: Cases, settings: XGBoostSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_inner_split()
    observed = Split(cases, observed_only(cases), settings)
    chosen, trials = tune(
        cases,
        grid(
            eta=settings.eta,
            max_depth=settings.max_depth,
            min_child_weight=settings.min_child_weight,
            subsample=settings.subsample,
        ),
        lambda candidate, x: observed.boost(candidate).inplace_predict(x),
    )
    for variant in variants:
        targets = targets_of(variant, cases)
        split = Split(cases, targets, settings)
        booster = split.boost(chosen)
        yield Fitted(
            trees_of(booster)._asdict() | {"intercept": np.array([split.intercept])},
            chosen | {"rounds": booster.num_boosted_rounds()} | split.training.sizes(),
            trials,
        )


def predict(fitted: Fitted, x: np.ndarray, settings: XGBoostSettings) -> np.ndarray:
    from labelwh.recovery.trees import Trees

    intercept = stored(fitted, "intercept", np.float64, 1)
    return sigmoid(intercept + Trees.read(fitted, x.shape[1]).total(x))


class Split:
    """One strategy's inner training and validation rows, binned once for all candidates."""

    def __init__(self, cases: Cases, targets: Targets, settings: XGBoostSettings) -> None:
        from xgboost import DMatrix

        self.settings, self.seed = settings, cases.seed
        self.training = targets.among(~cases.held_out)
        self.validation = targets.among(cases.held_out)
        self.matrices = [
            DMatrix(cases.x[part.rows], part.y, weight=part.weights, nthread=1)
            for part in (self.training, self.validation)
        ]
        # XGBoost's own starting point, but defined when the inner rows share one outcome.
        mean = np.average(self.training.y, weights=self.training.weights)
        self.base_score = float(np.clip(mean, 1e-4, 1 - 1e-4))
        self.intercept = np.log(self.base_score / (1 - self.base_score))

    def boost(self, candidate: Candidate) -> "Booster":
        """Add trees until the validation log loss stops falling, and keep those up to its best."""
        from xgboost import Booster

        training, validation = self.matrices
        fixed = {"objective": "binary:logistic", "base_score": self.base_score, "nthread": 1}
        booster = Booster(candidate | fixed | {"seed": self.seed}, self.matrices)
        least, best = np.inf, 0
        for number in range(self.settings.rounds):
            booster.update(training, number)
            logits = booster.predict(validation, output_margin=True, validate_features=False)
            loss = self.validation.weights @ cross_entropy(logits, self.validation.y)
            if loss < least:
                least, best = loss, number
            elif number - best >= self.settings.patience:
                break
        return booster[: best + 1]


def trees_of(booster: "Booster") -> "Trees":
    from labelwh.recovery.trees import LEAF, Trees

    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for tree in model["trees"]:
        # A right child always follows its sibling, and a leaf's condition is its value.
        left = np.array(tree["left_children"])
        condition = np.array(tree["split_conditions"], np.float32)
        leaf = left < 0
        trees.append(
            (
                np.where(leaf, np.arange(len(left)), left).astype(np.uint32),
                np.array(tree["split_indices"], np.uint32),
                # XGBoost sends a row that equals the condition to the right.
                np.where(leaf, LEAF, np.nextafter(condition, -LEAF)),
                condition * leaf,
            )
        )
    return Trees.joined(trees)
