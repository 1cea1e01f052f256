"""Features that alone nearly predict the outcome, and so were probably recorded after it."""

import numpy as np
import polars as pl

# No admission variable comes near this for any outcome that is worth a model.
LEAK_AUROC = 0.95
# With fewer patients on either side, chance alone gets there.
_MIN_EACH = 10


def leak_warnings(features: pl.DataFrame, patients: pl.DataFrame) -> list[str]:
    warnings = []
    for feature in features:
        scores = {
            label: separation(feature, patients[label])
            for label in ("outcome", "event")
            if patients[label].count()
        }
        label = max(scores, key=scores.__getitem__, default=None)
        if label and scores[label] >= LEAK_AUROC:
            warnings.append(
                f"Warning: {feature.name} alone nearly predicts the {label} "
                f"(AUROC {scores[label]:.2f}). "
                "If it was recorded afterward, take it out of the features."
            )
    return warnings


def separation(feature: pl.Series, classes: pl.Series) -> float:
    """The highest AUROC of one class against the rest, by the value or by its being missing."""
    frame = pl.DataFrame({"value": feature, "class": classes}).drop_nulls("class")
    # Missing values rank last.
    ranks, kinds = (column.rank("dense").cast(pl.Int64) for column in frame)
    rank, kind = (
        ranks.fill_null(ranks.drop_nulls().n_unique() + 1).to_numpy() - 1,
        kinds.to_numpy() - 1,
    )
    shape = (rank.max(initial=0) + 1, kind.max(initial=0) + 1)
    counts = np.bincount(rank * shape[1] + kind, minlength=shape[0] * shape[1]).reshape(shape)
    best = 0.5
    for inside in counts.T:
        outside = counts.sum(axis=1) - inside
        if min(inside.sum(), outside.sum()) < _MIN_EACH:
            continue
        if feature.dtype.is_numeric():
            orders = [np.arange(len(inside))]
            if ranks.has_nulls():
                orders.append(np.roll(orders[0], 1))
            aurocs = [_auroc(inside[order], outside[order]) for order in orders]
            best = max(best, *aurocs, *(1 - auroc for auroc in aurocs))
        elif len(inside) * _MIN_EACH <= len(frame):
            order = np.argsort(inside / (inside + outside))
            best = max(best, _auroc(inside[order], outside[order]))
    return best


def _auroc(inside: np.ndarray, outside: np.ndarray) -> float:
    """From the two sides' counts at each rising score."""
    below = np.cumsum(outside) - outside / 2
    return float(inside @ below / (inside.sum() * outside.sum()))
