"""Fitting and using either network: from a fold's patients to arrays, and back to incidences."""

from itertools import product

import numpy as np
import torch

from labelwh.devices import find_device
from labelwh.dynamic.bins import bin_edges, positions, shares_passed
from labelwh.dynamic.controls import aalen_johansen
from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.dynamic.losses import Examples
from labelwh.dynamic.network import Network, Shape
from labelwh.dynamic.steps import StepEncoding
from labelwh.dynamic.totals import capped
from labelwh.dynamic.training import Candidate, chances_of, reproducibly, train
from labelwh.errors import Refusal
from labelwh.fitted import Fitted, Variant
from labelwh.study.dynamic import NetworkSettings

# The prior logit of an event that no training patient had: its incidence is exactly 0.
_NEVER = -1e4


def fit(
    follow_up: FollowUp, settings: NetworkSettings, variant: Variant, times: np.ndarray
) -> Fitted:
    events = len(variant.parameters["codes"])
    cause = follow_up.causes(variant.parameters["codes"])
    at_risk = follow_up.at_risk()
    patient, landmark = np.nonzero(at_risk)
    remaining = follow_up.time[patient] - follow_up.histories.landmarks[landmark]
    horizons = variant.parameters["horizons"]
    edges = bin_edges(remaining[cause[patient] > 0], settings.bins, horizons, times)
    prior = _prior(remaining, cause[patient], events, edges, at_risk[:, 0].sum())
    encoding = StepEncoding.learn(follow_up.histories, at_risk)

    device = find_device(settings.device)
    everyone = examples_of(follow_up, cause, encoding, edges)
    training, validation = (
        Examples(*(tensor.to(device) for tensor in everyone.take(torch.tensor(patients))))
        for patients in _inner_split(follow_up)
    )
    shape = Shape(everyone.steps.shape[-1], everyone.summaries.shape[-1], events, len(edges) - 1)
    axes = (getattr(settings, name) for name in Candidate._fields)
    candidates = [Candidate(*values) for values in product(*axes)]
    results = []
    for candidate in candidates:
        with reproducibly(follow_up.seed):
            network = Network(shape, settings, candidate.dropout)
            network.prior.copy_(torch.tensor(prior))
            results.append(train(network.to(device), training, validation, candidate, settings))

    trials = [
        {"settings": candidate._asdict(), "scores": result.scores, "chosen": False}
        for candidate, result in zip(candidates, results, strict=True)
    ]
    chosen = int(np.argmin([result.validation_loss for result in results]))
    best = results[chosen]
    if not best.weights:
        raise Refusal("The network diverged in its first epoch. Lower its learning_rate.")
    trials[chosen]["chosen"] = True
    return Fitted(
        best.weights | encoding._asdict() | {"passed": shares_passed(edges, times)},
        candidates[chosen]._asdict() | best.scores | {"shape": shape._asdict()},
        tuple(trials),
    )


def predict(fitted: Fitted, histories: Histories, settings: NetworkSettings) -> np.ndarray:
    arrays = dict(fitted.arrays)
    encoding = StepEncoding(*(arrays.pop(name) for name in StepEncoding._fields))
    passed = arrays.pop("passed")
    shape = Shape(**fitted.details["shape"])
    with reproducibly(0):
        # In double precision, a patient's answer does not depend on who shares the batch.
        network = Network(shape, settings, 0).double()
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        chances = chances_of(network, torch.tensor(encoding.apply(histories)).double())
    cells = chances[..., :-1].unflatten(-1, (shape.events, shape.bins))
    return capped(cells.numpy().swapaxes(0, 1) @ passed)


def examples_of(
    follow_up: FollowUp, cause: np.ndarray, encoding: StepEncoding, edges: np.ndarray
) -> Examples:
    histories = follow_up.histories
    steps = encoding.apply(histories)
    at_risk = follow_up.at_risk().T
    remaining = follow_up.time - histories.landmarks[:, None]
    cell = (cause - 1) * (len(edges) - 1) + np.searchsorted(edges, remaining) - 1
    order = 2 * np.unique(follow_up.time, return_inverse=True)[1] + (cause == 0)
    places, observed = encoding.summaries(histories)
    return Examples(
        steps=torch.tensor(steps),
        at_risk=torch.tensor(at_risk),
        position=torch.tensor(positions(edges, remaining), dtype=torch.float32),
        cell=torch.tensor(np.where(at_risk & (cause > 0), cell, -1)),
        order=torch.tensor(order).expand(len(steps), -1),
        summaries=torch.tensor(steps[..., places]),
        observed=torch.tensor(observed & at_risk[..., None]),
    )


def _inner_split(follow_up: FollowUp) -> tuple[np.ndarray, np.ndarray]:
    """The patients to train on, and those to stop and choose by."""
    at_risk = follow_up.at_risk()[:, 0]
    training = np.flatnonzero(at_risk & ~follow_up.held_out)
    validation = np.flatnonzero(at_risk & follow_up.held_out)
    if not (len(training) and len(validation)):
        raise Refusal(
            f"Only {at_risk.sum()} training patients are at risk at any landmark: too few to train "
            "a network on some and stop it by the others. Use fine_gray, or earlier landmarks."
        )
    return training, validation


def _prior(
    remaining: np.ndarray, cause: np.ndarray, events: int, edges: np.ndarray, patients: int
) -> np.ndarray:
    """The logits of the Aalen-Johansen estimate, with half a patient added to each cell."""
    cells = np.diff(aalen_johansen(remaining, cause, events, edges))
    logits = np.log(np.r_[cells.ravel(), max(1 - cells.sum(), 0)] + 0.5 / patients)
    never = np.repeat(cells.sum(1) == 0, cells.shape[1])
    return np.where(np.r_[never, False], _NEVER, logits)
