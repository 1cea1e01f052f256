"""Fine-Gray against comprisk; and one causal pass against copied-out prefixes."""

import time

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from labelwh.dynamic import fine_gray
from labelwh.dynamic.histories import FollowUp, Histories
from labelwh.dynamic.losses import Examples, misranking, next_step_error, surprise
from labelwh.dynamic.network import Network, Shape
from labelwh.dynamic.neural import examples_of
from labelwh.dynamic.steps import StepEncoding
from labelwh.dynamic.training import Candidate, train_epoch
from labelwh.study.dynamic import DeepHitSettings, DynamicSettings, FineGraySettings


def drawn(patients, admission, steps=1, summaries=0):
    """Three causes and some censoring, from correlated columns."""
    random = np.random.default_rng(0)
    x = (random.normal(size=(patients, admission)) + random.normal(size=(patients, 1))).astype(
        np.float32
    )
    rates = np.exp(np.c_[np.full(patients, -2), 0.3 * x[:, :3] - 0.2 * x[:, 3:6]])
    waits = 12 + 200 * random.exponential(1 / rates)
    series = random.normal(size=(patients, steps, summaries)).astype(np.float32)
    names = tuple(map(str, range(admission + summaries)))
    histories = Histories(np.arange(steps, dtype=float), x, series, names)
    return FollowUp(histories, waits.min(axis=1), waits.argmin(axis=1), np.zeros(patients, bool), 0)


def fastest(work, times=5):
    costs = []
    for _ in range(times):
        started = time.process_time()
        result = work()
        costs.append(time.process_time() - started)
    return min(costs), result


def against_comprisk(patients):
    from comprisk import FineGrayRegression

    data, settings = drawn(patients, 115), FineGraySettings(penalty=0)
    variant = fine_gray.variants(settings, DynamicSettings(), False)[0]
    x, outcome = data.histories.admission.astype(float), {"time": data.time, "event": data.event}
    ours, fitted = fastest(lambda: fine_gray.fit(data, settings, variant, np.array([24, np.inf])))
    theirs, models = fastest(
        lambda: [FineGrayRegression(cause=k).fit(x, **outcome) for k in (1, 2, 3)]
    )
    gap = abs(fitted.arrays["coefficients"][0] - [model.coef_ for model in models]).max()
    print(
        f"Fine-Gray, {patients:,} x 115, three causes: {ours:.3f} s, {theirs / ours:.1f}x "
        "as fast as "
        f"comprisk's {theirs:.3f} s; coefficients within {gap:.0e}"
    )


def epoch_on_copies(network, optimizer, examples, candidate, batch_size):
    """Each prefix is its own example: padded to the longest in the batch, scored at its end."""
    steps, patients = examples.at_risk.nonzero().T
    for batch in torch.randperm(len(steps)).split(batch_size):
        ends, rows = steps[batch], torch.arange(len(batch))
        copies = Examples(
            *(each[: max(ends.max(), 1) + 1] for each in examples.take(patients[batch]))
        )
        states, _ = network.recurrence(copies.steps[:-1])
        attention, latest = network.attention, copies.steps[ends, rows]
        earlier = (torch.arange(len(states))[:, None] < ends)[..., None]
        scores = attention.score(attention.of_state(states) + attention.of_input(latest))
        context = (scores.masked_fill(~earlier, -1e9).softmax(0) * earlier * states).sum(0)
        chances = network.chances(context[None], latest[None])
        scored = Examples(*(each[ends, rows][None] for each in copies))
        loss = surprise(chances, scored, network.bins) + candidate.ranking * misranking(
            chances, scored, network.bins
        )
        copies = copies._replace(observed=copies.observed & torch.cat([earlier[:1], earlier]))
        loss = loss / len(batch) + candidate.next_step * next_step_error(
            network.next_step(states), copies
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def against_copied_prefixes():
    data, candidate = drawn(590, 43, steps=12, summaries=72), Candidate(1e-3, 0.5, 0.1, 0.2)
    edges = np.r_[0, np.quantile(data.time, np.linspace(0.1, 1, 15))]
    examples = examples_of(
        data, data.event, StepEncoding.learn(data.histories, data.at_risk()), edges
    )
    network = Network(
        Shape(examples.steps.shape[-1], 72, 3, 15), DeepHitSettings(), candidate.dropout
    )
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    ours, copied = (
        fastest(lambda epoch=epoch: epoch(network, optimizer, examples, candidate, 32), 3)[0]
        for epoch in (train_epoch, epoch_on_copies)
    )
    print(
        f"Dynamic-DeepHit, 590 x 12 x 116: an epoch takes {ours:.2f} s, "
        f"{copied / ours:.1f}x as fast as on copied-out prefixes"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        against_comprisk(740)
        against_comprisk(7400)
        against_copied_prefixes()
