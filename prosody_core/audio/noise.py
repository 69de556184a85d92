"""Synthetic noise."""

import numpy as np

from prosody_core.audio.recording import SAMPLE_RATE

_FLAT_BELOW_HZ = 50


def coloured_noise(length: int, rng: np.random.Generator, *, slope: float = 0.0) -> np.ndarray:
    """Unit power. A `slope` of 0 is white, 1 pink, 2 brown."""
    hertz = np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE), _FLAT_BELOW_HZ)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) / hertz ** (slope / 2), length)
    return np.asarray(noise / noise.std(), np.float32)
