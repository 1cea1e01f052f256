"""The training loop of both networks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from labelwh.dynamic.losses import Examples, misranking, next_step_error, surprise
from labelwh.dynamic.network import Network
from labelwh.study.dynamic import NetworkSettings

# Patient-steps in one pass without gradients.
_STEPS_AT_ONCE = 2_048


class Candidate(NamedTuple):
    learning_rate: float
    ranking: float
    next_step: float
    dropout: float


@dataclass
class Trained:
    weights: dict[str, np.ndarray]
    validation_loss: float = math.inf  # stays infinite if the network diverged at once
    best_epoch: int = 0
    epochs: int = 0

    @property
    def scores(self) -> dict[str, float | None]:
        loss = self.validation_loss if self.weights else None
        return {"validation_loss": loss, "best_epoch": self.best_epoch, "epochs": self.epochs}


def train(
    network: Network,
    training: Examples,
    validation: Examples,
    candidate: Candidate,
    settings: NetworkSettings,
) -> Trained:
    """The network at the epoch when it gave the validation patients the highest likelihood."""
    optimizer = torch.optim.Adam(network.parameters(), candidate.learning_rate, fused=True)
    best = Trained({})
    for epoch in range(1, settings.epochs + 1):
        train_epoch(network, optimizer, training, candidate, settings.batch_size)
        loss = validation_loss(network, validation)
        if loss < best.validation_loss:
            state = network.state_dict()
            best = Trained(
                {name: state[name].numpy(force=True).copy() for name in state}, loss, epoch
            )
        best.epochs = epoch
        if epoch - best.best_epoch >= settings.patience:
            break
    return best


def train_epoch(
    network: Network,
    optimizer: torch.optim.Optimizer,
    examples: Examples,
    candidate: Candidate,
    batch_size: int,
) -> None:
    network.train()
    order = torch.randperm(examples.steps.shape[1]).to(examples.steps.device)
    for patients in order.tensor_split(math.ceil(len(order) / batch_size)):
        batch = examples.take(patients)
        chances, states = network(batch.steps)
        loss = surprise(chances, batch, network.bins)
        loss += candidate.ranking * misranking(chances, batch, network.bins)
        loss /= batch.at_risk.sum()
        if batch.summaries.shape[-1]:
            loss += candidate.next_step * next_step_error(network.next_step(states), batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def validation_loss(network: Network, examples: Examples) -> float:
    chances = chances_of(network, examples.steps)
    return float(surprise(chances, examples, network.bins) / examples.at_risk.sum())


@torch.no_grad()
def chances_of(network: Network, steps: torch.Tensor) -> torch.Tensor:
    network.eval()
    parts = steps.split(max(_STEPS_AT_ONCE // len(steps), 1), dim=1)
    return torch.cat([network(part)[0] for part in parts], dim=1)


@contextmanager
def reproducibly(seed: int) -> Iterator[None]:
    """One thread and a seed of its own. All draws are made on the CPU, whatever the device."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
