"""The label-handling strategies of the paper's Table 6.

To add one, write a function from `Cases` to `Targets` and decorate it with `@strategy`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from labelwh.fitted import Variant
from labelwh.recovery.cases import Cases, scramble
from labelwh.recovery.logistic import fit_logistic, linear, sigmoid
from labelwh.scaling import center_and_scale

MIN_PROPENSITY = 0.05
_DISTANCES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Targets:
    """A training set. A patient may appear in it more than once."""

    rows: np.ndarray  # (m,) indices into the cases
    y: np.ndarray  # (m,) in [0, 1]
    weights: np.ndarray  # (m,)

    @classmethod
    def of(cls, included: np.ndarray, labels: np.ndarray) -> Self:
        """One row of weight 1 for each included patient. Both arguments cover all the cases."""
        rows = np.flatnonzero(included)
        return cls(rows, labels[rows].astype(np.float64), np.ones(len(rows)))

    def __add__(self, other: "Targets") -> "Targets":
        return Targets(
            np.append(self.rows, other.rows),
            np.append(self.y, other.y),
            np.append(self.weights, other.weights),
        )

    def among(self, patients: np.ndarray) -> "Targets":
        kept = patients[self.rows]
        return Targets(self.rows[kept], self.y[kept], self.weights[kept])

    def sizes(self) -> dict[str, float]:
        """The effective sample size is Kish's, over patients: a duplicate is no new patient."""
        weights = np.bincount(self.rows, self.weights)
        return {
            "training_rows": len(self.rows),
            "effective_sample_size": float(weights.sum() ** 2 / (weights @ weights)),
        }


Rule = Callable[[Cases], Targets]


@dataclass(frozen=True)
class Strategy:
    rule: Rule
    variant: Variant
    # It means nothing to a model that takes no sample weights.
    needs_weights: bool


STRATEGIES: dict[str, Strategy] = {}


def strategy(
    *, uncertain: bool = True, ratings: bool = True, weights: bool = False
) -> Callable[[Rule], Rule]:
    """Offer a rule to the tabular families under its own name, saying what it needs."""

    def register(rule: Rule) -> Rule:
        variant = Variant(
            rule.__name__,
            {"strategy": rule.__name__},
            needs_uncertain=uncertain,
            needs_ratings=ratings,
            reads_ratings=ratings,
        )
        STRATEGIES[variant.name] = Strategy(rule, variant, weights)
        return rule

    return register


def targets_of(variant: Variant, cases: Cases) -> Targets:
    if variant.needs_ratings:
        cases.require_ratings()
    return STRATEGIES[variant.parameters["strategy"]].rule(cases)


@strategy(uncertain=False, ratings=False)
def observed_only(cases: Cases) -> Targets:
    """Train on certain patients alone."""
    return Targets.of(cases.certain, cases.y)


@strategy(ratings=False, weights=True)
def observed_only_ipw(cases: Cases) -> Targets:
    """Weight each certain patient by the inverse of their chance of being certain."""
    return _inverse_propensity(cases, observed_only(cases))


@strategy(ratings=False)
def assume_uncertain_zero(cases: Cases) -> Targets:
    """Count every uncertain patient as unfavorable."""
    return observed_only(cases) + Targets.of(~cases.certain, np.zeros(len(cases.y)))


@strategy(ratings=False)
def nearest_neighbor(cases: Cases) -> Targets:
    """Give each uncertain patient the outcome of the most similar certain patient."""
    return observed_only(cases) + Targets.of(~cases.certain, cases.y[_nearest_certain(cases)])


@strategy()
def experts_all(cases: Cases) -> Targets:
    """Repeat each rated patient once for each rating, with weights that sum to 1."""
    given = ~np.isnan(cases.panels)
    rows, _ = np.nonzero(given)
    return observed_only(cases) + Targets(rows, cases.panels[given], 1 / given.sum(axis=1)[rows])


@strategy()
def experts_average(cases: Cases) -> Targets:
    """Label each rated patient with their experts' mean probability."""
    return observed_only(cases) + Targets.of(cases.rated, cases.reference)


@strategy()
def experts_max(cases: Cases) -> Targets:
    """Label each rated patient with their most hopeful expert's probability."""
    return observed_only(cases) + Targets.of(cases.rated, np.fmax.reduce(cases.panels, axis=1))


@strategy()
def experts_agreement(cases: Cases) -> Targets:
    """As `experts_max`, where the experts all fall on one side of the threshold."""
    return experts_max(cases).among(cases.certain | cases.all_low | cases.all_high)


@strategy()
def experts_agreement_zero(cases: Cases) -> Targets:
    """As `experts_max`, where the experts are all at or below the threshold."""
    return experts_max(cases).among(cases.certain | cases.all_low)


@strategy(weights=True)
def experts_agreement_zero_ipw(cases: Cases) -> Targets:
    """Weight `experts_agreement_zero` by the inverse of the chance of entering it."""
    return _inverse_propensity(cases, experts_agreement_zero(cases))


def _inverse_propensity(cases: Cases, targets: Targets) -> Targets:
    enters = np.bincount(targets.rows, minlength=len(cases.y)) > 0
    propensity = sigmoid(linear(fit_logistic(cases.x, enters), cases.x[targets.rows]))
    weights = 1 / np.maximum(propensity, MIN_PROPENSITY)
    return replace(targets, weights=weights / weights.mean())


def _nearest_certain(cases: Cases) -> np.ndarray:
    """(n,) the row of each patient's donor. Certain patients are their own."""
    center, factor = center_and_scale(cases.x)
    z = (cases.x - center) * factor
    donors, recipients = np.flatnonzero(cases.certain), np.flatnonzero(~cases.certain)
    directions, lengths = -2 * z[donors].T, np.square(z[donors]).sum(axis=1)
    nearest = np.arange(len(z))
    block = max(_DISTANCES_AT_ONCE // len(donors), 16)
    for start in range(0, len(recipients), block):
        rows = recipients[start : start + block]
        # Squared distances, less the recipient's own length, which cannot change their order.
        distances = z[rows] @ directions
        distances += lengths
        tied = np.flatnonzero(distances <= distances.min(axis=1, keepdims=True) + 1e-9)
        row, donor = rows[tied // len(donors)], donors[tied % len(donors)]
        # Each pair draws its own lot, so that no donor wins every tie that they are in.
        order = np.lexsort((scramble(scramble(cases.keys[row]) ^ cases.keys[donor]), row))
        nearest[rows] = donor[order[np.searchsorted(row, rows)]]
    return nearest
