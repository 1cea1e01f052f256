"""Reading a fitted model's arrays, which may have come from anybody's file."""

import numpy as np

from labelwh.errors import Refusal
from labelwh.fitted import Fitted


def damaged(cause: str) -> Refusal:
    return Refusal(f"The model is damaged or was made for other features: {cause}. Train it again.")


def stored(fitted: Fitted, name: str, dtype: type, *shape: int | None) -> np.ndarray:
    """The named array, if it has this type and shape. None is any length but 0."""
    array = fitted.arrays.get(name)
    if array is None:
        raise damaged(f"it has no array {name!r}")
    fits = array.ndim == len(shape) and all(
        length > 0 if wanted is None else length == wanted
        for length, wanted in zip(array.shape, shape, strict=True)
    )
    if array.dtype != dtype or not fits:
        raise damaged(f"its array {name!r} is {array.dtype} of shape {array.shape}")
    if not np.isfinite(array).all():
        raise damaged(f"its array {name!r} holds values that are not finite")
    return np.require(array, requirements=["C", "A", "W"])
