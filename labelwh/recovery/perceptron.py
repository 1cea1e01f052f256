"""The network of appendix D.3 as plain arrays: two hidden ReLU layers and one logit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelwh.fitted import Fitted
from labelwh.recovery.stored import stored

_BLOCK = 512


class Perceptron(NamedTuple):
    """Float32 weights, each of shape (inputs, outputs), and their biases."""

    w1: np.ndarray
    b1: np.ndarray
    w2: np.ndarray
    b2: np.ndarray
    w3: np.ndarray
    b3: np.ndarray

    @classmethod
    def initial(
        cls, rng: np.random.Generator, features: int, hidden: Sequence[int]
    ) -> "Perceptron":
        """Drawn as `torch.nn.Linear` draws them."""
        return cls(
            *(
                (rng.uniform(-1, 1, shape) / np.sqrt(inputs)).astype(np.float32)
                for inputs, outputs in zip((features, *hidden), (*hidden, 1), strict=True)
                for shape in ((inputs, outputs), (outputs,))
            )
        )

    @classmethod
    def read(cls, fitted: Fitted, features: int) -> "Perceptron":
        w1 = stored(fitted, "w1", np.float32, features, None)
        w2 = stored(fitted, "w2", np.float32, w1.shape[1], None)
        return cls(
            w1,
            stored(fitted, "b1", np.float32, w1.shape[1]),
            w2,
            stored(fitted, "b2", np.float32, w2.shape[1]),
            stored(fitted, "w3", np.float32, w2.shape[1], 1),
            stored(fitted, "b3", np.float32, 1),
        )

    def logits(self, z: np.ndarray) -> np.ndarray:
        """(n,) float64, for standardized float32 rows."""
        logits = np.empty(len(z))
        for start in range(0, len(z), _BLOCK):
            hidden = z[start : start + _BLOCK]
            for weights, bias in ((self.w1, self.b1), (self.w2, self.b2)):
                hidden = hidden @ weights
                hidden += bias
                np.maximum(hidden, 0, out=hidden)
            logits[start : start + _BLOCK] = (hidden @ self.w3 + self.b3)[:, 0]
        return logits
