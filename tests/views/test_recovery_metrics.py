"""The recovery models' views against scikit-learn, statsmodels, SciPy and direct computation."""

import krippendorff
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics

from tests.views.warehouses import build

N = 300
MAPPINGS = {
    "primary": np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75]),
    "lower": np.array([0, 0, 0.01, 0.05, 0.1, 0.25, 0.5]),
}


class Study:
    """Three models with tied predictions, two repeats, three folds and panels of up to four."""

    def __init__(self):
        random = np.random.default_rng(0)
        signal = random.normal(size=N)
        self.ids = np.array([f"p{index:03d}" for index in range(N)])
        self.y = (random.random(N) < special.expit(2 * signal)).astype(int)
        self.certain = random.random(N) < 0.6
        self.site = random.choice(np.array(["north", "south", None]), N)
        self.folds = random.integers(1, 4, (2, N))
        self.p = {
            model: special.expit(2 * signal - shift + random.normal(0, noise, (2, N))).round(2)
            for model, shift, noise in [
                ("a/x", 0, 0.3),
                ("a/y", 3, 0.3),
                ("control/logistic", 0, 4),
            ]
        }
        self.panels = np.clip(np.round(3 + signal[:, None] + random.normal(size=(N, 4))), 1, 7)
        self.panels[random.random((N, 4)) < 0.4] = np.nan
        self.given = ~np.isnan(self.panels)
        self.rated = self.given.any(axis=1) & ~self.certain
        patient, rater = np.nonzero(self.given)
        outcomes = np.where(self.y, "favorable", "unfavorable")
        self.connection = build(
            {"patient_id": self.ids, "outcome": np.where(self.certain, outcomes, "uncertain")},
            study={"threshold": 0.05, "cohort": {"subgroups": ["site"]}},
            covariates={"site": self.site.tolist()},
            ratings={
                "patient_id": self.ids[patient],
                "rater_id": rater.astype(str),
                "category": self.panels[self.given],
            },
            predictions=pl.concat(
                pl.DataFrame(
                    {"model": model, "repeat": repeat + 1, "fold": self.folds[repeat]}
                    | {"patient_id": self.ids, "probability": p[repeat]}
                )
                for model, p in self.p.items()
                for repeat in range(2)
            ),
        )

    def mapped(self, mapping="primary"):
        values = MAPPINGS[mapping][np.nan_to_num(self.panels, nan=1).astype(int) - 1]
        return np.ma.array(values, mask=~self.given)

    def scores(self, p, rows=True, mapping="primary"):
        certain, rated = self.certain & rows, self.rated & rows
        return [
            metrics.roc_auc_score(self.y[certain], p[certain]),
            metrics.brier_score_loss(self.y[certain], p[certain]),
            metrics.mean_absolute_error(self.mapped(mapping).mean(axis=1)[rated], p[rated]),
        ]

    def select(self, query):
        return np.array(self.connection.sql(query).fetchall(), dtype=float).squeeze()


@pytest.fixture(scope="module")
def study():
    return Study()


def by_fold(study, model, mapping="primary"):
    return np.array([
        [study.scores(p, folds == fold, mapping) for fold in (1, 2, 3)]
        for p, folds in zip(study.p[model], study.folds, strict=True)
    ])  # fmt: skip


def delong(study, p):
    """Each recoverer's and each other patient's share of rightly ordered pairs, over repeats."""
    y, p = study.y[study.certain] == 1, p[:, study.certain]
    wins = ((np.sign(p[:, y, None] - p[:, None, ~y]) + 1) / 2).mean(axis=0)
    return wins.mean(axis=1), wins.mean(axis=0)


def interval(*samples):
    error = np.sqrt(sum(stats.sem(sample) ** 2 for sample in samples))
    return [samples[0].mean(), *stats.norm.interval(0.95, samples[0].mean(), error)]


def test_fold_metrics_and_their_summary_equal_scikit_learns(study):
    expected = by_fold(study, "a/x")
    found = study.select("""
        select auroc, brier, mae from fold_metrics where model = 'a/x' order by repeat, fold
    """)
    assert found == pytest.approx(expected.reshape(6, 3), abs=1e-12)
    found = study.select("""
        select auroc, brier, mae, auroc_sd, brier_sd, mae_sd from tradeoff where model = 'a/x'
    """)
    spread = expected.std(axis=1, ddof=1).mean(axis=0)
    assert found == pytest.approx([*expected.mean(axis=(0, 1)), *spread], abs=1e-12)


def test_a_dominated_model_is_off_the_frontier_and_no_control_beats_the_others(study):
    points = np.array([by_fold(study, model).mean(axis=(0, 1))[1:] for model in study.p])
    expected = [not (points < point).all(axis=1).any() for point in points]
    assert expected == [True, True, False]
    assert study.select("select on_frontier from tradeoff").tolist() == expected
    assert study.select("select count(*) from control_losses") == 0


def test_another_mapping_rescales_the_references_alone(study):
    found = study.select("""
        select mae from mapping_sensitivity where model = 'a/y' and mapping = 'lower'
    """)
    assert found == pytest.approx(by_fold(study, "a/y", "lower")[..., 2].mean())


def test_groups_follow_the_categories_and_give_the_threshold_medians(study):
    low = np.ma.array(study.panels <= 3, mask=~study.given)
    groups = np.where(low.all(axis=1), "A", np.where(low.any(axis=1), "C", "B"))
    expected = [
        np.median(study.p["a/x"][:, study.rated & (groups == group)], axis=1).mean() - 0.05
        for group in "ABC"
    ]
    found = study.select("""
        select median_distance from threshold_medians where model = 'a/x' order by expert_group
    """)
    assert found == pytest.approx(expected)


def test_intervals_are_delongs_and_count_each_patient_once(study):
    p = study.p["a/x"]
    found = study.select("""
        select estimate, low, high from metric_intervals where model = 'a/x' order by metric
    """)
    errors = ((p - study.y) ** 2).mean(axis=0)[study.certain]
    distances = abs(p - study.mapped().mean(axis=1).data).mean(axis=0)[study.rated]
    expected = [interval(*delong(study, p)), interval(errors), interval(distances)]
    assert found == pytest.approx(np.array(expected))
    assert found[:, 0] == pytest.approx(np.mean([study.scores(each) for each in p], axis=0))


def test_paired_intervals_use_each_patients_difference(study):
    a, b = study.p["a/x"], study.p["control/logistic"]
    found = study.select("""
        select difference, low, high from paired_differences('a/x', 'control/logistic') limit 2
    """)
    placements = map(np.subtract, delong(study, a), delong(study, b))
    errors = ((a - study.y) ** 2 - (b - study.y) ** 2).mean(axis=0)[study.certain]
    assert found == pytest.approx(np.array([interval(*placements), interval(errors)]))


@pytest.mark.parametrize("site", ["all", "north", None])
def test_false_positive_rates_have_exact_intervals_in_every_subgroup(study, site):
    rows = study.certain & (site == "all" or study.site == site)
    expected = []
    for flagged in study.p["a/y"] <= 0.05:
        test = stats.binomtest(flagged[rows & (study.y == 1)].sum(), study.y[rows].sum())
        sensitivity = flagged[rows & (study.y == 0)].mean()
        expected.append([test.statistic, *test.proportion_ci(), sensitivity])
    source = "flag_rates where true"
    if site != "all":
        source = f"subgroup_metrics where coalesce(level, 'None') = '{site}'"
    found = study.select(
        f"select fpr, fpr_low, fpr_high, sensitivity from {source} and model = 'a/y'"
    )
    assert found == pytest.approx(np.mean(expected, axis=0))


def test_subgroups_are_scored_apart_beside_their_uncertain_share(study):
    found = study.select("""
        select auroc, brier, mae, uncertain_share from subgroup_metrics
        where model = 'a/x' order by level nulls last
    """)
    for row, site in zip(found, ["north", "south", None], strict=True):
        rows = study.site == site
        scores = np.mean([study.scores(p, rows) for p in study.p["a/x"]], axis=0)
        assert row == pytest.approx([*scores, 1 - study.certain[rows].mean()])


def test_calibration_equals_statsmodels(study):
    y, expected = study.y[study.certain], []
    for p in study.p["a/y"][:, study.certain]:
        logits, binomial = special.logit(p.clip(1e-6, 1 - 1e-6)), sm.families.Binomial()
        intercept = sm.GLM(y, np.ones(len(y)), binomial, offset=logits).fit().params[0]
        slope = sm.GLM(y, sm.add_constant(logits), binomial).fit().params[1]
        expected.append([intercept, slope, y.sum() / p.sum(), metrics.r2_score(y, p)])
    found = study.select("""
        select intercept, slope, observed_expected, scaled_brier
        from calibration where model = 'a/y'
    """)
    assert found == pytest.approx(np.mean(expected, axis=0), abs=1e-6)


def test_the_calibration_curve_has_extra_bins_near_zero(study):
    p, y = study.p["a/y"][:, study.certain].ravel(), np.tile(study.y[study.certain], 2)
    bins = np.searchsorted([0.01, 0.05, *np.arange(1, 11) / 10], p)
    expected = [[sum(bins == k) / 2, p[bins == k].mean(), y[bins == k].mean()] for k in set(bins)]
    found = study.select("""
        select patients, predicted, observed from calibration_curves where model = 'a/y'
    """)
    assert found == pytest.approx(np.array(expected))


def test_roc_curves_and_net_benefit_follow_their_definitions(study):
    y, repeats = study.y[study.certain], study.p["a/y"][:, study.certain]
    curves = [metrics.roc_curve(1 - y, -p, drop_intermediate=False) for p in repeats]
    for rate, found in study.select("select fpr, tpr from roc_curves where model = 'a/y'"):
        assert found == pytest.approx(np.mean([tpr[fpr <= rate].max() for fpr, tpr, _ in curves]))
    for tau, found in study.select(
        "select threshold, net_benefit from net_benefit where model = 'a/y'"
    ):
        assert found == pytest.approx(np.mean((repeats <= tau) * (tau - y)) / (1 - tau))


def test_rater_agreement_equals_krippendorffs_and_a_direct_count(study):
    rows = ~study.certain & (study.given.sum(axis=1) > 1)
    mapped = study.mapped()[rows]
    rest = (mapped.sum(axis=1)[:, None] - mapped) / (mapped.count(axis=1)[:, None] - 1)
    pairs = [
        (first <= 3) == (second <= 3)
        for panel in study.panels[rows]
        for seat, first in enumerate(panel)
        for second in panel[:seat]
        if not np.isnan(first + second)
    ]
    alpha = krippendorff.alpha(study.panels[rows].T, level_of_measurement="ordinal")
    found = study.select("select alpha, threshold_agreement, one_expert_mae from rater_agreement")
    assert found == pytest.approx([alpha, np.mean(pairs), abs(mapped - rest).mean(axis=1).mean()])
    leanings = study.select("select leaning from rater_leanings order by rater_id")
    assert leanings == pytest.approx((mapped - rest).mean(axis=0).data)


def test_experts_are_scored_on_the_certain_patients_whom_they_rated(study):
    rows = study.certain & study.given.any(axis=1)
    y, p = study.y[rows], study.mapped().mean(axis=1).data[rows].round(12)
    expected = [rows.sum(), metrics.roc_auc_score(y, p), metrics.brier_score_loss(y, p)]
    assert study.select("select patients, auroc, brier from expert_accuracy") == pytest.approx(
        expected
    )
    assert study.select("select sum(patients * observed) from expert_calibration") == pytest.approx(
        y.sum()
    )


def test_multiplicity_covers_only_the_equally_accurate_models(study):
    p = np.array([study.p["a/x"], study.p["a/y"]])
    percentiles = 100 * stats.rankdata(p, axis=2) / N
    found = study.select("""
        select probability_range, percentile_range from multiplicity order by repeat, patient_id
    """)
    assert pytest.approx(np.ptp([p, percentiles], axis=1).reshape(2, -1)) == found.T
    disputed = study.select("""
        select disputed from multiplicity_summary where stratum = 'uncertain' and threshold = 0.05
    """)
    assert disputed == pytest.approx(np.not_equal(*(p <= 0.05))[:, ~study.certain].mean())
