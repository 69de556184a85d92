"""Real noises, music and rooms, as a folder with `labels.csv`. Some of each kind are never fitted on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import signal

from prosody_core.audio.decode import decode
from prosody_core.ratings.tables import read_table

_HELD_OUT = ("-2-", "hungarian_dance", "bedroom")
"""ESC-10's second fold, whose source recordings are not in its first; one piece of music; one room."""


@dataclass(frozen=True)
class Backgrounds:
    noises: list[Path]
    music: list[Path]
    rooms: list[Path]


def read_backgrounds(folder: Path, *, held_out: bool = False) -> Backgrounds:
    rows = read_table(folder / "labels.csv", required=["file", "kind"]).rows
    chosen = [row for row in rows if any(mark in row.required("file") for mark in _HELD_OUT) == held_out]
    kinds = ("noise", "music", "room")
    return Backgrounds(
        *([folder / row.required("file") for row in chosen if row.text("kind") == kind] for kind in kinds)
    )


def active_level(samples: np.ndarray) -> float:
    """The root mean square of the 20 ms slices within 25 dB of the loudest ones, so that pauses do not count."""
    powers = np.square(samples[: len(samples) // 320 * 320].reshape(-1, 320)).mean(axis=1)
    return float(np.sqrt(powers[powers >= np.percentile(powers, 97) / 10**2.5].mean())) + 1e-9


def at_level(sound: np.ndarray, reference: np.ndarray, decibels: float) -> np.ndarray:
    """`sound`, that many decibels above `reference`."""
    return sound * np.float32(active_level(reference) / active_level(sound) * 10 ** (decibels / 20))


def mix_under(samples: np.ndarray, background: np.ndarray, rng: np.random.Generator, *, below_db: float) -> np.ndarray:
    """The background runs from a random point for the whole length, and starts again if it is too short."""
    looped = np.resize(np.roll(background, -rng.integers(len(background))), len(samples))
    return np.asarray(samples + at_level(looped, samples, -below_db), np.float32)


def in_room(samples: np.ndarray, room: Path) -> np.ndarray:
    """Convolved with a room's impulse response, with every event left at its time."""
    response = decode(room).samples
    echoed = signal.fftconvolve(samples, response[np.abs(response).argmax() :])[: len(samples)]
    return at_level(echoed.astype(np.float32), samples, 0)
