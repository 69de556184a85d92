"""INTSINT (Hirst, Di Cristo and Espesser, 2000): one of eight tones for each MOMEL target."""

from dataclasses import dataclass

import numpy as np

TONES = "MTBSHLUD"
ABSOLUTE = np.array([tone in "MTB" for tone in TONES])
KEY_PENALTY, SPAN_PENALTY = 0.01, 0.001
"""Few targets fit many ways. These give the tie to a key near their mean and a span near an octave."""
RESET_SECONDS = 0.5
"""After this long without a target, a tone is absolute again."""


@dataclass(frozen=True)
class Coding:
    tones: str
    key_hz: float
    span_octaves: float
    hz: np.ndarray
    """The targets as the tones, the key and the span alone would rebuild them."""


def code_targets(times: np.ndarray, hz: np.ndarray) -> Coding:
    """Tries every key and span, and keeps the coding that rebuilds the targets best."""
    octaves = np.log2(hz)
    keys = octaves.mean() + np.linspace(-0.5, 0.5, 49)
    key, span = (axis.ravel() for axis in np.meshgrid(keys, np.linspace(0.5, 2.5, 21)))
    top, bottom = key + span / 2, key - span / 2
    last, tones, rebuilt = key, [], []
    for target, wait in zip(octaves, np.diff(times, prepend=-np.inf), strict=True):
        up, down = top - last, bottom - last
        options = np.array([key, top, bottom, last, last + up / 2, last + down / 2, last + up / 4, last + down / 4])
        distances = np.abs(options - target)
        distances[~ABSOLUTE if wait > RESET_SECONDS else TONES.index("M")] = np.inf
        distances[TONES.index("S")] -= 1e-9  # a second target at the top is "same"
        tones.append(distances.argmin(axis=0).astype(np.int8))
        last = options[tones[-1], np.arange(len(key))]
        rebuilt.append(last)
    errors = sum((heights - target) ** 2 for heights, target in zip(rebuilt, octaves, strict=True))
    best = np.argmin(errors + KEY_PENALTY * (key - octaves.mean()) ** 2 + SPAN_PENALTY * (span - 1) ** 2)
    return Coding(
        tones="".join(TONES[tone[best]] for tone in tones),
        key_hz=float(2 ** key[best]),
        span_octaves=float(span[best]),
        hz=2 ** np.array([heights[best] for heights in rebuilt]),
    )
