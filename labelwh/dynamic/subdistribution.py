"""The Fine-Gray regression of one cause, with the conventions of R's `cmprsk::crr`.

Running sums over the event times stand in for a weighted risk set at each of them, so a Newton
step costs O(n p^2).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

_MAX_STEPS = 60
_MAX_HALVINGS = 40
# Newton's method squares its error, so the last step, which gains this little, ends far closer.
_LEAST_GAIN = 1e-9
# A coefficient that still moves by this many standard deviations is on its way to infinity.
_DRIFT = 1e-3


@dataclass(frozen=True)
class Regression:
    coefficients: np.ndarray  # (p,)
    penalty: float
    converged: bool
    log_evidence: float  # Laplace's approximation of the marginal likelihood, up to a constant


class RiskSets:
    """Who is at risk of one cause, and with what weight, at each time that it occurred."""

    def __init__(self, time: np.ndarray, cause: np.ndarray, of_interest: int) -> None:
        self.is_case = cause == of_interest
        self.times, self.cases = np.unique(time[self.is_case], return_counts=True)
        # A patient counts fully at the first `reach` times. After a competing event they stay on,
        # weighted by their chance of still being followed.
        self.reach = np.searchsorted(self.times, time, side="right")
        followed = _followed_until(time, cause == 0, np.r_[time, self.times])
        self.stays = np.where((cause != 0) & ~self.is_case, 1 / followed[: len(time)], 0)
        self.followed = followed[len(time) :]

    def totals(self, risk: np.ndarray) -> np.ndarray:
        """(times,) the weighted sum of `risk` over each risk set."""
        size = len(self.times) + 1
        leaving = np.bincount(self.reach, risk, size)
        staying = np.bincount(self.reach, risk * self.stays, size)
        return np.cumsum(leaving[:0:-1])[::-1] + self.followed * np.cumsum(staying[:-1])

    def column_totals(self, risk: np.ndarray, x: np.ndarray) -> np.ndarray:
        """(times, p) `totals(risk * column)` for all columns of x at once."""
        size = len(self.times) + 1
        weights = np.c_[risk, risk * self.stays].ravel()
        rows = np.c_[self.reach, self.reach + size].ravel()
        starts = np.arange(0, len(weights) + 1, 2)
        sums = sparse.csc_array((weights, rows, starts), shape=(2 * size, len(risk))) @ x
        leaving, staying = sums[1:size], sums[size:-1]
        return leaving[::-1].cumsum(0)[::-1] + self.followed[:, None] * staying.cumsum(0)

    def exposure(self, jumps: np.ndarray) -> np.ndarray:
        """(n,) the weighted sum of the baseline's jumps over the risk sets that hold a patient."""
        until = np.r_[0, np.cumsum(jumps)]
        after = np.r_[np.cumsum((jumps * self.followed)[::-1])[::-1], 0]
        return until[self.reach] + self.stays * after[self.reach]

    def log_likelihood(self, score: np.ndarray) -> float:
        score = score - score.max()
        totals = self.totals(np.exp(score))
        # Past this, the derivatives would overflow.
        if (totals < 1e-150).any():
            return -np.inf
        return float(score[self.is_case].sum() - self.cases @ np.log(totals))

    def baseline(self, score: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The cumulative subdistribution hazard of a patient whose score is 0."""
        cumulative = np.r_[0, np.cumsum(self.cases / self.totals(np.exp(score)))]
        return cumulative[np.searchsorted(self.times, times, side="right")]


def best_regression(x: np.ndarray, risk_sets: RiskSets, penalties: Sequence[float]) -> Regression:
    """Relax the ridge penalty for as long as the marginal likelihood rises."""
    strongest, *weaker = sorted(penalties, reverse=True)
    best = regress(x, risk_sets, strongest, np.zeros(x.shape[1]))
    for penalty in weaker:
        candidate = regress(x, risk_sets, penalty, best.coefficients)
        if candidate.log_evidence <= best.log_evidence:
            break
        best = candidate
    return best


def regress(x: np.ndarray, risk_sets: RiskSets, penalty: float, start: np.ndarray) -> Regression:
    """Maximize the log pseudo-likelihood less `penalty / 2` times the squared coefficients."""

    def objective(coefficients: np.ndarray) -> float:
        ridge = penalty / 2 * float(coefficients @ coefficients)
        return risk_sets.log_likelihood(x @ coefficients) - ridge

    # Keeps the step finite where the data say nothing of a column. It cannot move the optimum.
    ridge = max(penalty, 1e-10 * len(x))
    coefficients, value = start, objective(start)
    for _ in range(_MAX_STEPS):
        gradient, information = _derivatives(x, risk_sets, coefficients)
        gradient -= penalty * coefficients
        information[np.diag_indices_from(information)] += ridge
        factor = linalg.cho_factor(information, overwrite_a=True, check_finite=False)
        step = linalg.cho_solve(factor, gradient, check_finite=False)
        if gradient @ step < _LEAST_GAIN:
            coefficients = coefficients + step
            break
        for shrink in 0.5 ** np.arange(_MAX_HALVINGS):
            if (reached := objective(coefficients + shrink * step)) > value:
                coefficients, value = coefficients + shrink * step, reached
                break
        else:
            break
    log_evidence = value - np.log(np.diag(factor[0]) / np.sqrt(ridge)).sum()
    converged = bool(np.abs(step).max(initial=0) < _DRIFT)
    return Regression(coefficients, penalty, converged, float(log_evidence))


def _derivatives(
    x: np.ndarray, risk_sets: RiskSets, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the information matrix of the log pseudo-likelihood."""
    score = x @ coefficients
    risk = np.exp(score - score.max())
    totals = risk_sets.totals(risk)
    expected = risk * risk_sets.exposure(risk_sets.cases / totals)
    spread = x * np.sqrt(expected)[:, None]
    means = risk_sets.column_totals(risk, x) * (np.sqrt(risk_sets.cases) / totals)[:, None]
    return (risk_sets.is_case - expected) @ x, spread.T @ spread - means.T @ means


def _followed_until(time: np.ndarray, censored: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The Kaplan-Meier chance of not being censored before each moment.

    As in `crr`, a patient whose event ties with a censoring is still at risk of being censored.
    """
    distinct, lost = np.unique(time[censored], return_counts=True)
    at_risk = len(time) - np.searchsorted(np.sort(time), distinct)
    return np.r_[1, np.cumprod(1 - lost / at_risk)][np.searchsorted(distinct, moments)]
