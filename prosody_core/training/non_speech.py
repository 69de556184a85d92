"""Synthetic sounds that are not an answer."""

from collections.abc import Callable

import numpy as np

from prosody_core.audio.noise import coloured_noise
from prosody_core.audio.recording import SAMPLE_RATE


def _harmonics(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    return np.sum(
        [rng.uniform(0.2, 1) / order * np.sin(order * phase) for order in range(1, rng.integers(2, 9))], axis=0
    )


def _noise(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return coloured_noise(len(times), rng, slope=rng.choice((0, 1, 2)))


def _hum(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _harmonics(np.full(len(times), rng.choice((50, 60, 100, 120))), rng)


def _pulsing_tone(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    hertz = rng.uniform(110, 300) * (1 + 0.15 * np.sin(2 * np.pi * rng.uniform(0.3, 1.5) * times))
    return np.asarray(_harmonics(hertz, rng) * np.sin(np.pi * rng.uniform(3, 5) * times) ** 2)


def _music(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    parts = []
    for lowest in (220, 110, 55)[: rng.integers(1, 4)]:
        beats, within = np.divmod(times * rng.uniform(1.5, 5), 1)
        notes = rng.choice((0, 2, 4, 5, 7, 9, 11, 12, 14), int(beats[-1]) + 1)[beats.astype(int)]
        parts.append(_harmonics(lowest * 2 ** (notes / 12), rng) * np.exp(-rng.uniform(1, 5) * within))
    return np.sum(parts, axis=0)


def _knocks(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    since = times % rng.uniform(0.25, 0.7)
    return np.asarray(
        (np.sin(2 * np.pi * rng.uniform(90, 400) * since) + 0.4 * _noise(times, rng)) * np.exp(-35 * since)
    )


SOUNDS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "noise": _noise,
    "hum": _hum,
    "pulsing tone": _pulsing_tone,
    "music": _music,
    "knocks": _knocks,
}


def non_speech(kind: str, rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    sound = SOUNDS[kind](times, rng)
    return np.asarray(0.4 * sound / np.abs(sound).max() + 0.002 * _noise(times, rng), np.float32)


def random_non_speech(rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    return non_speech(str(rng.choice(list(SOUNDS))), rng, seconds=seconds)
