import numpy as np
import pytest
import torch
from torch import nn

from labelwh.recovery import neural, stack
from labelwh.recovery.perceptron import Perceptron
from labelwh.recovery.stack_torch import TorchStack
from labelwh.scaling import center_and_scale
from labelwh.study.recovery import NeuralSettings
from tests.recovery.drawn_cases import drawn_cases

LOSSES = [stack.Loss(1, 0), stack.Loss(8, 0.5), stack.Loss(32, 4)]


def plain_loop(training, validation, loss, settings, seed):
    """One network, by autograd and torch's Adam, on the draws that the stack makes."""
    rng = np.random.default_rng(seed)
    initial = Perceptron.initial(rng, training.z.shape[1], settings.hidden)
    layers = nn.ModuleList(nn.Linear(*weights.shape) for weights in initial[::2])
    for layer, weights, bias in zip(layers, initial[::2], initial[1::2], strict=True):
        layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
    optimizer = torch.optim.Adam(
        layers.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
    )

    def objective(rows, masks=(1, 1)):
        hidden, y, reference = (torch.tensor(column, dtype=torch.float32) for column in rows)
        for layer, mask in zip(layers, masks, strict=False):
            hidden = layer(hidden).relu() * mask
        logits, certain, rated = layers[2](hidden)[:, 0], ~y.isnan(), ~reference.isnan()
        weights = torch.where(y[certain] == 0, loss.omega, 1.0)
        entropy = nn.functional.binary_cross_entropy_with_logits(
            logits[certain], y[certain], weights, reduction="sum"
        )
        squares = (logits[rated].sigmoid() - reference[rated]).square().sum()
        return entropy / weights.sum().clamp(min=1) + loss.alignment * squares / rated.sum().clamp(
            min=1
        ), logits

    best = (np.inf, 0, None)
    for number in range(1, settings.epochs + 1):
        order, kept = stack.draw_epoch(rng, len(training.z), settings)
        for start in range(0, len(order), settings.batch_size):
            batch = slice(start, start + settings.batch_size)
            masks = (
                torch.tensor(kept[batch] / (1 - settings.dropout))
                .float()
                .split(settings.hidden, dim=1)
            )
            optimizer.zero_grad()
            objective(training.take(order[batch]), masks)[0].backward()
            optimizer.step()
        value, logits = objective(validation)
        best = min(best, (value.item(), number, logits.detach().numpy()))
        if number - best[1] >= settings.patience:
            break
    return best[1], number, best[2]


@pytest.mark.parametrize("backend", ["compiled", "torch"])
@pytest.mark.parametrize(
    "settings",
    [
        NeuralSettings(epochs=12, device="cpu"),
        NeuralSettings(
            epochs=30, patience=2, learning_rate=0.01, hidden=(20, 9), batch_size=100, device="cpu"
        ),
    ],
    ids=["protocol", "stopping early"],
)
def test_a_stacked_network_is_the_one_that_a_plain_loop_trains_alone(
    backend, settings, monkeypatch
):
    if backend == "torch":
        monkeypatch.setattr(stack, "_stack_on_device", lambda *given: TorchStack(*given, "cpu"))
    cases = drawn_cases()
    center, factor = center_and_scale(cases.x)
    rows = stack.Rows(((cases.x - center) * factor).astype(np.float32), cases.y, cases.reference)
    training, validation = rows.take(~cases.held_out), rows.take(cases.held_out)
    for loss, found in zip(
        LOSSES, stack.train(training, validation, LOSSES, settings, 7), strict=True
    ):
        best_epoch, epochs, logits = plain_loop(training, validation, loss, settings, 7)
        assert (found.best_epoch, found.epochs) == (best_epoch, epochs)
        assert found.network.logits(validation.z) == pytest.approx(logits, abs=2e-3)


def test_a_network_does_not_depend_on_its_companions():
    cases, settings = drawn_cases(), NeuralSettings(epochs=3)
    variants = neural.variants(settings)
    assert len(variants) == 42
    [alone], together = (
        list(neural.fit(cases, settings, some)) for some in (variants[24:25], variants)
    )
    assert np.array_equal(alone.arrays["w1"], together[24].arrays["w1"])
