"""Ridge logistic regression, in NumPy so that every family can afford them."""

import numpy as np

from labelwh.scaling import center_and_scale

# Keeps the intercept finite when every label is the same.
_INTERCEPT_PENALTY = 1e-8
_MAX_STEPS = 100


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -700, dtype=np.float64)))


def cross_entropy(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, logits) - y * logits


def fit_logistic(x: np.ndarray, y: np.ndarray, penalty: float = 1.0) -> np.ndarray:
    """Intercept, then slopes on the scale of x. The penalty is 1 / C, on standardized columns."""
    center, factor = center_and_scale(x)
    coefficients = solve_ridge((x - center) * factor, y, penalty)
    slopes = coefficients[1:] * factor
    return np.append(coefficients[0] - center @ slopes, slopes)


def linear(coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
    return coefficients[0] + x @ coefficients[1:]


def solve_ridge(
    x: np.ndarray, y: np.ndarray, penalty: float, offset: np.ndarray | float = 0
) -> np.ndarray:
    """Minimize the summed cross-entropy + penalty / 2 * |slopes|^2 by damped Newton steps."""
    design = np.column_stack([np.ones(len(x)), x])
    ridge = np.append(_INTERCEPT_PENALTY, np.full(x.shape[1], penalty))

    def objective(at: np.ndarray) -> float:
        return cross_entropy(design @ at + offset, y).sum() + ridge @ at**2 / 2

    coefficients = np.zeros(len(ridge))
    loss = objective(coefficients)
    for _ in range(_MAX_STEPS):
        p = sigmoid(design @ coefficients + offset)
        gradient = design.T @ (p - y) + ridge * coefficients
        weighted = design * np.sqrt(p * (1 - p))[:, None]
        step = np.linalg.solve(weighted.T @ weighted + np.diag(ridge), gradient)
        if gradient @ step < 1e-9 * (1 + loss):
            return coefficients - step
        while (stepped := objective(coefficients - step)) > loss:
            step /= 2
        coefficients, loss = coefficients - step, stepped
    return coefficients
