"""The networks: one causal encoder, under Dynamic-DeepHit's heads or DDRSA's.

Tensors are (landmarks, patients, ...). Whatever comes out at a landmark is computed from that
landmark's inputs and earlier ones, so one pass scores every prefix of a history.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from labelwh.study.dynamic import DdrsaSettings, NetworkSettings

# Attention looks this many steps back at most, so that its cost grows only linearly past there.
WINDOW = 48


class Shape(NamedTuple):
    inputs: int
    summaries: int
    events: int
    bins: int


class Dropout(nn.Module):
    """Cuts each mask from one long draw at a random place: drawing each anew is far slower."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.draw = torch.empty(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return x
        size = x.numel()
        if len(self.draw) < 2 * size:
            kept = torch.rand(max(2 * size, 2**18)) >= self.rate
            self.draw = (kept / (1 - self.rate)).to(x.device)
        start = int(torch.randint(len(self.draw) - size, ()))
        return x * self.draw[start : start + size].view(x.shape)


def _upper_layers(width: int, outputs: int, dropout: Dropout) -> list[nn.Module]:
    """What follows the first linear layer of a perceptron with two hidden layers."""
    activation = (nn.ReLU(), dropout)
    return [*activation, nn.Linear(width, width), *activation, nn.Linear(width, outputs)]


def perceptron(inputs: int, width: int, outputs: int, dropout: Dropout) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), *_upper_layers(width, outputs, dropout))


class Attention(nn.Module):
    """Weighs the earlier states h_l by a perceptron of [h_l, x_L]."""

    def __init__(self, inputs: int, width: int, dropout: Dropout) -> None:
        super().__init__()
        # The first layer is split, so that it runs once for each step and not for each pair.
        self.of_state = nn.Linear(width, width, bias=False)
        self.of_input = nn.Linear(inputs, width)
        self.score = nn.Sequential(*_upper_layers(width, 1, dropout))

    def forward(self, states: Tensor, following: Tensor) -> Tensor:
        """The context for each of `following`, from the state before it and all earlier ones."""
        steps, patients, _ = states.shape
        visible = torch.ones(steps, steps, dtype=torch.bool).tril().triu(1 - WINDOW)
        now, then = visible.nonzero().T.to(states.device)
        pairs = self.of_input(following).index_select(0, now)
        pairs += self.of_state(states).index_select(0, then)
        scores = states.new_full((steps, steps, patients), -math.inf)
        scores[now, then] = self.score(pairs)[..., 0]
        return torch.einsum("ntp,tph->nph", scores.softmax(1), states)


class Decoder(nn.Module):
    """DDRSA's head for one event: a recurrent network that emits one logit for each bin."""

    def __init__(self, inputs: int, width: int, units: int, bins: int, dropout: Dropout) -> None:
        super().__init__()
        self.bins = bins
        self.start = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), dropout, nn.Linear(width, units)
        )
        self.recurrence = nn.LSTM(units, units)
        self.logit = nn.Linear(units, 1)

    def forward(self, summary: Tensor) -> Tensor:
        start = self.start(summary).flatten(0, 1)[None]
        states, _ = self.recurrence(start.repeat(self.bins, 1, 1), (start.tanh(), start))
        return self.logit(states)[..., 0].T.unflatten(0, summary.shape[:2])


class Network(nn.Module):
    prior: Tensor

    def __init__(self, shape: Shape, settings: NetworkSettings, dropout_rate: float) -> None:
        super().__init__()
        self.bins = shape.bins
        self.width = width = settings.hidden
        dropout = Dropout(dropout_rate)
        self.recurrence = nn.LSTM(shape.inputs, width, num_layers=2)
        self.attention = Attention(shape.inputs, width, dropout)
        self.heads = nn.ModuleList(
            Decoder(width + shape.inputs, width, settings.decoder, shape.bins, dropout)
            if isinstance(settings, DdrsaSettings)
            else perceptron(width + shape.inputs, width, shape.bins, dropout)
            for _ in range(shape.events)
        )
        # The logits of a patient about whom nothing is known. The heads learn departures from them.
        self.register_buffer("prior", torch.zeros(shape.events * shape.bins + 1))
        self.next_step = perceptron(width, width, max(shape.summaries, 1), dropout)

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """The chance of each cell at each landmark, and the states before the last landmark."""
        context = steps.new_zeros(1, steps.shape[1], self.width)
        states = context[:0]
        if len(steps) > 1:
            states, _ = self.recurrence(steps[:-1])
            context = torch.cat([context, self.attention(states, steps[1:])])
        return self.chances(context, steps), states

    def chances(self, context: Tensor, steps: Tensor) -> Tensor:
        """Each event's bins in turn, and then the cell for no event by the last bin."""
        summary = torch.cat([context, steps], dim=-1)
        logits = torch.cat([head(summary) for head in self.heads], dim=-1)
        return (nn.functional.pad(logits, (0, 1)) + self.prior).softmax(-1)
