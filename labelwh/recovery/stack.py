"""Training a stack of networks that differ only in their loss.

They share initial weights, batch order and dropout masks, so each is exactly the network that the
same seed would train alone, and the sweep shows the effect of the loss and not of chance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import NamedTuple, Protocol

import numpy as np

from labelwh.recovery.logistic import cross_entropy, sigmoid
from labelwh.recovery.perceptron import Perceptron
from labelwh.study.recovery import NeuralSettings


class Loss(NamedTuple):
    omega: float
    alignment: float


class Rows(NamedTuple):
    z: np.ndarray  # (n, features) float32, standardized
    y: np.ndarray  # (n,) NaN unless the row is in the cross-entropy
    reference: np.ndarray  # (n,) NaN unless the row is in the alignment loss

    def take(self, which: np.ndarray) -> "Rows":
        return Rows(self.z[which], self.y[which], self.reference[which])


class Epoch(NamedTuple):
    order: np.ndarray  # (n,) the rows, in the order in which they fill the batches
    kept: np.ndarray  # (n, all hidden units) bool: what dropout spares, for each place in `order`


class Stack(Protocol):
    def advance(self, epoch: Epoch, live: Sequence[int]) -> Iterator[Perceptron]:
        """Train these networks for one epoch, and yield a copy of each."""


@dataclass
class Trained:
    network: Perceptron
    validation_loss: float = np.inf  # stays infinite if the network diverged at once
    best_epoch: int = 0
    epochs: int = 0


def train(
    training: Rows, validation: Rows, losses: Sequence[Loss], settings: NeuralSettings, seed: int
) -> list[Trained]:
    """Each network as it was at its best epoch, by its own loss on the validation rows."""
    rng = np.random.default_rng(seed)
    initial = Perceptron.initial(rng, training.z.shape[1], settings.hidden)
    stack = _stack_on_device(initial, training, losses, settings)
    certain = validation.take(~np.isnan(validation.y))
    rated = validation.take(~np.isnan(validation.reference))
    results = [Trained(initial) for _ in losses]
    live = list(range(len(losses)))
    for number in range(1, settings.epochs + 1):
        epoch = draw_epoch(rng, len(training.z), settings)
        for index, network in zip(live, stack.advance(epoch, live), strict=True):
            loss = _objective(network, certain, rated, losses[index])
            if loss < results[index].validation_loss:
                results[index] = Trained(network, loss, number)
            results[index].epochs = number
        live = [index for index in live if number - results[index].best_epoch < settings.patience]
        if not live:
            break
    return results


def draw_epoch(rng: np.random.Generator, rows: int, settings: NeuralSettings) -> Epoch:
    order = rng.permutation(rows)
    lots = rng.integers(2**16, size=(rows, sum(settings.hidden)), dtype=np.uint16)
    return Epoch(order, lots >= round(settings.dropout * 2**16))


@np.errstate(all="ignore")  # A diverged network scores NaN, which is never an improvement.
def _objective(network: Perceptron, certain: Rows, rated: Rows, loss: Loss) -> float:
    weights = np.where(certain.y == 0, loss.omega, 1)
    total = weights @ cross_entropy(network.logits(certain.z), certain.y) / weights.sum()
    if loss.alignment and len(rated.z):
        total += loss.alignment * np.mean((sigmoid(network.logits(rated.z)) - rated.reference) ** 2)
    return float(total)


def _stack_on_device(
    initial: Perceptron, training: Rows, losses: Sequence[Loss], settings: NeuralSettings
) -> Stack:
    # A CPU build can find no GPU, and importing it to ask would add a fifth to the sweep's time.
    if settings.device != "cpu" and (settings.device != "auto" or "+cpu" not in version("torch")):
        from labelwh.devices import find_device
        from labelwh.recovery.stack_torch import TorchStack

        if (device := find_device(settings.device)) != "cpu":
            return TorchStack(initial, training, losses, settings, device)
    from labelwh.recovery.stack_compiled import CompiledStack

    return CompiledStack(initial, training, losses, settings)
