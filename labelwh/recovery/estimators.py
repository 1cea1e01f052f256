"""The alignment network and the frontier model on plain arrays, as scikit-learn estimators."""

from abc import ABC, abstractmethod
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from labelwh.recovery import frontier, neural
from labelwh.recovery.cases import INNER_SHARE, Cases
from labelwh.study.recovery import FrontierSettings, NeuralSettings


class _Estimator(ClassifierMixin, BaseEstimator, ABC):
    _family: ModuleType
    random_state: int | None

    @abstractmethod
    def _settings(self) -> Any: ...

    def fit(self, X: ArrayLike, y: ArrayLike, reference: ArrayLike | None = None) -> Self:
        """`y` is 1, 0, or NaN for an uncertain patient. `reference` is the experts' probability.

        It is read for uncertain patients alone, and is NaN for an unrated one. X has no gaps.
        """
        x, labels = validate_data(self, X, dtype=np.float32), column_or_1d(y, dtype=float)
        given = (
            np.full(len(x), np.nan) if reference is None else column_or_1d(reference, dtype=float)
        )
        check_consistent_length(x, labels, given)
        uncertain = np.isnan(labels)
        if not np.isin(labels[~uncertain], (0, 1)).all():
            raise ValueError("y must be 1 (favorable), 0 (unfavorable) or NaN (uncertain).")
        if ((given < 0) | (given > 1)).any():
            raise ValueError("reference must be a probability from 0 to 1, or NaN.")

        random = check_random_state(self.random_state)
        keys = random.randint(2**63, size=len(x), dtype=np.uint64)
        held_out = np.zeros(len(x), dtype=bool)
        for stratum in (labels == 0, labels == 1, uncertain):
            held_out[stratum] = (
                keys[stratum].argsort().argsort() + 0.5 < INNER_SHARE * stratum.sum()
            )
        nobody = np.zeros(len(x), dtype=bool)
        panels = np.where(uncertain, given, np.nan)[:, None]
        cases = Cases(x, labels, panels, nobody, nobody, held_out, keys, random.randint(2**31))
        settings = self._settings()
        [self.fitted_] = self._family.fit(cases, settings, self._family.variants(settings))
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(n, 2): the chances of an unfavorable and of a favorable outcome."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float32, reset=False)
        favorable = self._family.predict(self.fitted_, x, self._settings())
        return np.column_stack([1 - favorable, favorable])

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class AlignmentNetwork(_Estimator):
    """`omega` weights unfavorable outcomes; `alignment` is lambda, the pull toward the experts."""

    _family = neural

    def __init__(
        self,
        omega: float = 1.0,
        alignment: float = 0.0,
        *,
        learning_rate: float = 1e-4,
        epochs: int = 200,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.omega = omega
        self.alignment = alignment
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def _settings(self) -> NeuralSettings:
        keys = {name: getattr(self, name) for name in ("learning_rate", "epochs", "device")}
        return NeuralSettings.model_validate(
            keys | {"omega": [self.omega], "lambda": [self.alignment]}
        )


class FrontierModel(_Estimator):
    """`mu` is how much certain-case Brier score one unit of MAE from the experts is worth."""

    _family = frontier

    def __init__(self, mu: float = 0.0, *, random_state: int | None = 0) -> None:
        self.mu = mu
        self.random_state = random_state

    def _settings(self) -> FrontierSettings:
        return FrontierSettings(mu=(self.mu,))
