"""Features that alone nearly predict the outcome, and so were probably recorded after it."""

from collections.abc import Mapping

import numpy as np
import polars as pl

# No admission variable comes near this for any outcome that is worth a model.
LEAK_AUROC = 0.95
# With fewer patients on either side, chance alone gets there.
_MIN_EACH = 10


def leak_warnings(features: Mapping[str, pl.Series], patients: pl.DataFrame) -> list[str]:
    labels = {label: patients[label] for label in ("outcome", "event")}
    return [
        f"Warning: {name} alone nearly predicts the {label} (AUROC {auroc:.2f}). "
        "If it was recorded afterward, take it out of the features."
        for name, (auroc, label) in giveaways(features, labels).items()
    ]


def giveaways(
    features: Mapping[str, pl.Series], labels: Mapping[str, pl.Series]
) -> dict[str, tuple[float, str]]:
    """For each feature that nearly predicts a label, the AUROC and that label."""
    classes = {label: _ranks(values) for label, values in labels.items() if values.count()}
    found = {}
    for name, feature in features.items():
        ranks, ordered = _ranks(feature), feature.dtype.is_numeric()
        scores = [(_separation(ranks, kinds, ordered), label) for label, kinds in classes.items()]
        if scores and max(scores)[0] >= LEAK_AUROC:
            found[name] = max(scores)
    return found


def _ranks(values: pl.Series) -> np.ndarray:
    """From 1, with 0 for missing."""
    return values.alias("value").rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def _separation(ranks: np.ndarray, kinds: np.ndarray, ordered: bool) -> float:
    """The highest AUROC of one class against the rest, by the value or by its being missing."""
    shape = (ranks.max() + 1, kinds.max() + 1)
    counts = np.bincount(ranks * shape[1] + kinds, minlength=shape[0] * shape[1]).reshape(shape)
    counts = counts[:, 1:]
    everyone = counts.sum(axis=1)
    best = 0.5
    for inside in counts.T:
        outside = everyone - inside
        if min(inside.sum(), outside.sum()) < _MIN_EACH:
            continue
        if ordered:
            # With the missing lowest, and highest.
            for auroc in (_auroc(np.roll(inside, k), np.roll(outside, k)) for k in (0, -1)):
                best = max(best, auroc, 1 - auroc)
        elif np.count_nonzero(everyone) * _MIN_EACH <= everyone.sum():
            order = np.argsort(inside / np.maximum(everyone, 1))
            best = max(best, _auroc(inside[order], outside[order]))
    return best


def _auroc(inside: np.ndarray, outside: np.ndarray) -> float:
    """From the two sides' counts at each rising score."""
    below = np.cumsum(outside) - outside / 2
    return float(inside @ below / (inside.sum() * outside.sum()))
