"""Where a torch model runs. Importing this loads torch."""

import torch

from labelwh.errors import Refusal


def find_device(asked: str) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if asked == "auto":
        return next(device for device in present if present[device])
    if not present[asked]:
        raise Refusal(f'device = "{asked}", but torch finds no such device. Use "auto" or "cpu".')
    return asked
