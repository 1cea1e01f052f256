"""The alignment network, over the grid of omega and lambda."""

from collections.abc import Iterator, Sequence

import numpy as np

from labelwh.fitted import Fitted, Variant
from labelwh.recovery.cases import Cases
from labelwh.recovery.logistic import sigmoid
from labelwh.recovery.naming import numeral
from labelwh.recovery.perceptron import Perceptron
from labelwh.recovery.stack import Loss, Rows, train
from labelwh.recovery.stored import stored
from labelwh.scaling import center_and_scale
from labelwh.study.recovery import NeuralSettings

REVISION = 1


def variants(settings: NeuralSettings) -> list[Variant]:
    return [
        Variant(
            f"w{numeral(omega)}_l{numeral(alignment)}",
            {"omega": omega, "lambda": alignment},
            needs_uncertain=alignment > 0,
            needs_ratings=alignment > 0,
            reads_ratings=alignment > 0,
        )
        for omega in settings.omega
        for alignment in settings.alignment
    ]


def fit(cases: Cases, settings: NeuralSettings, variants: Sequence[Variant]) -> Iterator[Fitted]:
    cases.require_inner_split()
    center, factor = center_and_scale(cases.x[~cases.held_out])
    # Unrated patients keep their places in the batches, so ratings cannot reach lambda = 0.
    rows = Rows(_standardized(cases.x, center, factor), cases.y, cases.reference)
    losses = [Loss(each.parameters["omega"], each.parameters["lambda"]) for each in variants]
    stack = train(
        rows.take(~cases.held_out), rows.take(cases.held_out), losses, settings, cases.seed
    )
    for variant, trained in zip(variants, stack, strict=True):
        if variant.needs_ratings:
            cases.require_ratings()
        diverged = trained.best_epoch == 0
        yield Fitted(
            trained.network._asdict() | {"center": center, "factor": factor},
            {
                "epochs": trained.epochs,
                "best_epoch": trained.best_epoch,
                "validation_loss": None if diverged else trained.validation_loss,
                "diverged": diverged,
            },
        )


def predict(fitted: Fitted, x: np.ndarray, settings: NeuralSettings) -> np.ndarray:
    if fitted.details.get("diverged"):
        return np.full(len(x), np.nan)
    center, factor = (stored(fitted, name, np.float64, x.shape[1]) for name in ("center", "factor"))
    return sigmoid(Perceptron.read(fitted, x.shape[1]).logits(_standardized(x, center, factor)))


def _standardized(x: np.ndarray, center: np.ndarray, factor: np.ndarray) -> np.ndarray:
    return ((x - center) * factor).astype(np.float32)
