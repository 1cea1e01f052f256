"""Numbers as they appear in model names."""

import numpy as np


def numeral(value: float) -> str:
    """The shortest digits that identify the value: 8 and 0.125, never 8.0 or 1e-05."""
    return np.format_float_positional(abs(value), trim="-")
