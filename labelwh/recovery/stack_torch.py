"""The stack as batched matrix products in torch, for a GPU."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from labelwh.recovery.perceptron import Perceptron
from labelwh.recovery.stack import Epoch, Loss, Rows
from labelwh.study.recovery import NeuralSettings


class TorchStack:
    """Stopped networks keep training unseen: on a GPU, a smaller stack would be no faster."""

    def __init__(
        self,
        initial: Perceptron,
        training: Rows,
        losses: Sequence[Loss],
        settings: NeuralSettings,
        device: str,
    ) -> None:
        self.settings, self.device = settings, device
        self.rows = [self._tensor(column) for column in training]
        self.omega, self.alignment = self._tensor(np.array(losses)).T
        self.parameters = [
            self._tensor(np.stack([array] * len(losses))).requires_grad_() for array in initial
        ]
        self.optimizer = torch.optim.Adam(
            self.parameters, settings.learning_rate, weight_decay=settings.weight_decay
        )

    def advance(self, epoch: Epoch, live: Sequence[int]) -> Iterator[Perceptron]:
        order, kept = (torch.as_tensor(array, device=self.device) for array in epoch)
        size = self.settings.batch_size
        for batch, masks in zip(order.split(size), kept.split(size), strict=True):
            z, y, reference = (column[batch] for column in self.rows)
            self.optimizer.zero_grad()
            # No weight is shared, so the sum's gradient is each network's own.
            self._losses(self._logits(z, masks), y, reference).sum().backward()
            self.optimizer.step()
        arrays = [parameter.numpy(force=True) for parameter in self.parameters]
        return (Perceptron(*(array[index].copy() for array in arrays)) for index in live)

    def _logits(self, z: torch.Tensor, kept: torch.Tensor) -> torch.Tensor:
        """(networks, rows)"""
        w1, b1, w2, b2, w3, b3 = self.parameters
        first, second = (kept / (1 - self.settings.dropout)).split(self.settings.hidden, dim=1)
        hidden = (z @ w1 + b1[:, None]).relu() * first
        hidden = (hidden @ w2 + b2[:, None]).relu() * second
        return (hidden @ w3)[..., 0] + b3

    def _losses(
        self, logits: torch.Tensor, y: torch.Tensor, reference: torch.Tensor
    ) -> torch.Tensor:
        weights = (y == 1) + (y == 0) * self.omega[:, None]
        entropy = binary_cross_entropy_with_logits(
            logits, y.nan_to_num().expand_as(logits), reduction="none"
        )
        rated = ~reference.isnan()
        squares = rated * (logits.sigmoid() - reference.nan_to_num()) ** 2
        certain = (weights * entropy).sum(1) / weights.sum(1).clamp(min=1e-12)
        return certain + self.alignment * squares.sum(1) / rated.sum().clamp(min=1)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)
