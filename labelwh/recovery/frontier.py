"""The frontier model: the prediction that minimizes certain-case Brier + mu * uncertain-case MAE."""

from collections.abc import Iterator, Sequence

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import fit_logistic, linear, sigmoid
from labelwh.recovery.naming import numeral
from labelwh.recovery.stored import stored
from labelwh.study.recovery import FrontierSettings

REVISION = 0
_LEVELS = np.arange(1, 10) / 10


def variants(settings: FrontierSettings) -> list[Variant]:
    return [
        Variant(
            f"mu{numeral(mu)}",
            {"mu": mu},
            needs_uncertain=mu > 0,
            needs_ratings=mu > 0,
            reads_ratings=mu > 0,
        )
        for mu in settings.mu
    ]


def fit(cases: Cases, settings: FrontierSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_both_outcomes()
    eta = fit_logistic(cases.x[cases.certain], cases.y[cases.certain])
    pi = fit_logistic(cases.x, cases.certain)
    for variant in variants:
        quantiles, rate = np.zeros(1), 0.0
        if mu := variant.parameters["mu"]:
            cases.require_ratings()
            quantiles = np.quantile(cases.reference[cases.rated], _LEVELS)
            rate = mu * cases.certain.sum() / (~cases.certain).sum()
        yield Fitted({"eta": eta, "pi": pi, "quantiles": quantiles, "rate": np.array([rate])})


def predict(fitted: Fitted, x: np.ndarray, settings: FrontierSettings) -> np.ndarray:
    eta, pi = (linear(stored(fitted, n, np.float64, 1 + x.shape[1]), x) for n in ("eta", "pi"))
    quantiles = stored(fitted, "quantiles", np.float64, None)
    reach = stored(fitted, "rate", np.float64, 1) * np.exp(-pi.clip(-30, 30)) / 2
    stops = sigmoid(eta)[:, None] + reach[:, None] * np.linspace(1, -1, len(quantiles) + 1)
    return np.minimum(stops, np.append(quantiles, 1)).max(axis=1).clip(0, 1)
