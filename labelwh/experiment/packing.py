"""Arrays and JSON as bytes, in a format (safetensors) that can hold no code."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

_JSON = "__json__"


def pack(arrays: Mapping[str, np.ndarray], document: Mapping[str, Any]) -> bytes:
    text = np.frombuffer(json.dumps(document, allow_nan=False).encode(), dtype=np.uint8)
    contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return save({**contiguous, _JSON: text})


def unpack(content: bytes) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Raises ValueError for anything that `pack` did not write."""
    try:
        arrays = load(content)
        return arrays, json.loads(arrays.pop(_JSON).tobytes())
    except (SafetensorError, KeyError) as error:
        raise ValueError(str(error)) from error
