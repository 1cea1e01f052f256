"""Each hemisphere's suppression ratio and aEEG, from raw signals. These are not Persyst's numbers.

Everything is causal, so a trend at some moment says nothing of what came after it.
"""

import re
import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

SIDES = ("left", "right")
# In the order of Persyst's columns, with their quantiles.
MARGINS = {"max": 1, "min": 0, "median": 0.5, "p75": 0.75, "p25": 0.25}
EPOCH_SECONDS = 10
MIN_RATE = 64

# Suppression is over half a second within 5 microvolts of zero.
_QUIET_MICROVOLTS, _QUIET_SECONDS = 5, 0.5
_SETTLING_SECONDS = 3

# The longitudinal bipolar montage, in the 10-20 system's older names.
_CHAINS = {
    "left": ("FP1 F7 T3 T5 O1", "FP1 F3 C3 P3 O1"),
    "right": ("FP2 F8 T4 T6 O2", "FP2 F4 C4 P4 O2"),
}
_OLDER = {"T7": "T3", "T8": "T4", "P7": "T5", "P8": "T6"}

# A side, a channel, and the channel to subtract unless the first is bipolar already.
Derivation = tuple[str, int, int | None]


def montage(labels: Sequence[str]) -> list[Derivation]:
    """The derivations that these channels allow."""
    channels: dict[tuple[str, str], int] = {}
    for index, label in enumerate(labels):
        names = re.findall("[A-Z0-9]+", re.sub(r"^\s*EEG", "", label.upper()))
        electrode, reference = (_OLDER.get(name, name) for name in [*names, "", ""][:2])
        channels.setdefault((electrode, reference), index)
    derivations: list[Derivation] = []
    for side, chains in _CHAINS.items():
        for first, second in (pair for chain in chains for pair in pairwise(chain.split())):
            given = channels.get((first, second), channels.get((second, first)))
            shared = [ref for name, ref in channels if name == first and (second, ref) in channels]
            if given is not None:
                derivations.append((side, given, None))
            elif shared:
                derivations.append((side, channels[first, shared[0]], channels[second, shared[0]]))
    return derivations


class Trends:
    """Takes one unbroken stretch, in pieces of whole epochs; only the last may be shorter."""

    def __init__(self, derivations: Sequence[Derivation], rate: float) -> None:
        from scipy.signal import butter

        self.derivations, self.second = derivations, round(rate)
        self._quiet_samples = int(_QUIET_SECONDS * rate)
        # Against drift and mains for suppression; the aEEG's own band.
        broad = [
            butter(2, 0.5, "high", fs=rate, output="sos"),
            butter(6, 30, fs=rate, output="sos"),
        ]
        self._filters = [np.vstack(broad), butter(4, (2, 15), "band", fs=rate, output="sos")]
        self._states = [np.zeros((len(sos), len(derivations), 2)) for sos in self._filters]
        self._offsets: np.ndarray | None = None
        self._quiet_for = np.zeros((len(derivations), 1), np.int32)
        self._recently_bad = np.ones((len(derivations), _SETTLING_SECONDS), bool)

    def of(self, microvolts: np.ndarray, saturated: np.ndarray) -> dict[str, np.ndarray]:
        """A value or NaN for each epoch, from two (channels, whole seconds of samples) arrays."""
        from scipy.signal import sosfilt

        bad = self._is_flat(microvolts) | self._by_second(saturated).any(axis=-1)
        signals = np.stack(
            [microvolts[a] - (0 if b is None else microvolts[b]) for _, a, b in self.derivations]
        )
        bad = np.stack([bad[a] | bad[a if b is None else b] for _, a, b in self.derivations])
        usable = self._settled(bad | self._is_flat(signals))
        signals = np.nan_to_num(signals, copy=False)
        self._offsets = signals[:, :1].copy() if self._offsets is None else self._offsets
        signals -= self._offsets
        (broad, self._states[0]), (band, self._states[1]) = (
            sosfilt(sos, signals, zi=state)
            for sos, state in zip(self._filters, self._states, strict=True)
        )
        suppressed = _by_epoch(np.where(usable, self._suppressed(broad), np.nan))
        amplitudes = _by_epoch(np.where(usable, np.ptp(self._by_second(band), axis=-1), np.nan))
        trends = {}
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            for side in SIDES:
                own = [each[0] == side for each in self.derivations]
                trends[f"suppression_{side}"] = 100 * np.nanmean(suppressed[own], axis=(0, 2)).clip(
                    0, 1
                )
                margins = _quantiles(np.nanmean(amplitudes[own], axis=0), list(MARGINS.values()))
                trends |= {
                    f"aeeg_{name}_{side}": row for name, row in zip(MARGINS, margins, strict=True)
                }
        return trends

    def _by_second(self, samples: np.ndarray) -> np.ndarray:
        return samples.reshape(len(samples), -1, self.second)

    def _is_flat(self, signals: np.ndarray) -> np.ndarray:
        """A disconnected or bridged electrode gives a constant, which no living scalp does."""
        seconds, half = self._by_second(signals), self.second // 2
        return ~(
            (np.ptp(seconds[..., :half], axis=-1) > 0) & (np.ptp(seconds[..., half:], axis=-1) > 0)
        )

    def _settled(self, bad: np.ndarray) -> np.ndarray:
        """The seconds that are good, and long enough after a bad one for the filters to recover."""
        bad = np.hstack([self._recently_bad, bad])
        self._recently_bad = bad[:, -_SETTLING_SECONDS:]
        windows = np.lib.stride_tricks.sliding_window_view(bad, _SETTLING_SECONDS + 1, axis=1)
        return windows.sum(axis=-1) == 0

    def _suppressed(self, signals: np.ndarray) -> np.ndarray:
        """The suppressed share of each second. A run's first half second counts once it is over."""
        places = np.arange(1, signals.shape[1] + 1, dtype=np.int32)
        last_loud = np.where(np.abs(signals) > _QUIET_MICROVOLTS, places, -self._quiet_for)
        quiet_for = places - np.maximum.accumulate(last_loud, axis=1)
        self._quiet_for = np.minimum(quiet_for[:, -1:], self._quiet_samples + 1)
        seconds = self._by_second(quiet_for)
        begun = np.count_nonzero(seconds == self._quiet_samples + 1, axis=-1)
        return (
            np.count_nonzero(seconds > self._quiet_samples, axis=-1) + begun * self._quiet_samples
        ) / self.second


def _by_epoch(seconds: np.ndarray) -> np.ndarray:
    padded = np.pad(
        seconds, [(0, 0), (0, -seconds.shape[1] % EPOCH_SECONDS)], constant_values=np.nan
    )
    return padded.reshape(len(seconds), -1, EPOCH_SECONDS)


def _quantiles(epochs: np.ndarray, levels: list[float]) -> np.ndarray:
    # NumPy's own search for gaps goes row by row, and few rows have any.
    found = np.quantile(epochs, levels, axis=1)
    if (gaps := np.isnan(found[0])).any():
        found[:, gaps] = np.nanquantile(epochs[gaps], levels, axis=1)
    return found
