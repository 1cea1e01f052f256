"""The three losses of Dynamic-DeepHit, over all prefixes of a batch of patients at once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

# The difference in incidence over which a pair's ranking loss changes by a factor of e.
_RANKING_SCALE = 0.1


class Examples(NamedTuple):
    """Each tensor is (landmarks, patients, ...)."""

    steps: Tensor
    at_risk: Tensor  # bool
    position: Tensor  # how many bins after the landmark the follow-up ended
    cell: Tensor  # of the event and its bin; -1 if censored or not at risk
    order: Tensor  # rises with the end of follow-up; a censoring comes after a tied event
    summaries: Tensor  # those of `steps`
    observed: Tensor  # bool: the summary is the step's own, and the patient at risk

    def take(self, patients: Tensor) -> "Examples":
        return Examples(*(tensor.index_select(1, patients) for tensor in self))


def surprise(chances: Tensor, examples: Examples, bins: int) -> Tensor:
    """The negative log likelihood, given survival to the landmark, summed over those at risk."""
    cells = torch.arange(chances.shape[-1] - 1, device=chances.device)
    later = 1 - _passed(examples, cells, bins)
    has_event = examples.cell[..., None] >= 0
    possible = torch.where(has_event, cells == examples.cell[..., None], later)
    likelihood = (chances * torch.cat([possible, ~has_event], dim=-1)).sum(-1)
    return -((likelihood + 1e-30).log() * examples.at_risk).sum()


def misranking(chances: Tensor, examples: Examples, bins: int) -> Tensor:
    """Each case's mean loss against those in the batch who outlast it, summed over the cases."""
    cells = torch.arange(chances.shape[-1] - 1, device=chances.device)
    own_event = cells // bins == examples.cell[..., None] // bins
    # [landmark, i, k]: k's incidence of i's event at i's time.
    incidence = pad(own_event * _passed(examples, cells, bins), (0, 1)) @ chances.mT
    margin = incidence.diagonal(dim1=1, dim2=2)[..., None] - incidence
    rivals = (examples.order[:, None] > examples.order[..., None]) & (examples.cell[..., None] >= 0)
    weights = rivals / rivals.sum(-1, keepdim=True).clamp(min=1)
    return (weights * torch.exp(-margin / _RANKING_SCALE)).sum()


def next_step_error(forecast: Tensor, examples: Examples) -> Tensor:
    """The mean squared error over the summaries that were then observed."""
    observed = examples.observed[1:]
    errors = (forecast - examples.summaries[1:]) * observed
    return errors.square().sum() / observed.sum().clamp(min=1)


def _passed(examples: Examples, cells: Tensor, bins: int) -> Tensor:
    """How much of each cell's bin had passed when the follow-up ended."""
    return (examples.position[..., None] - cells % bins).clamp(0, 1)
