"""Decoded sound."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from prosody_core.errors import Notice

SAMPLE_RATE = 16_000
_LOST_SOUND_FLAGS = ("missing_audio", "unfinished_file")


@dataclass(frozen=True, eq=False)
class Recording:
    samples: np.ndarray
    """Mono float32 at `SAMPLE_RATE`; full scale is 1."""
    clipped_share: float = 0.0
    """Share of the file's own samples that sat at its ceiling, before resampling."""
    flags: tuple[Notice, ...] = ()
    """Doubts about the file itself."""
    gaps: tuple[tuple[float, float], ...] = ()
    """The start and end, in seconds, of each stretch that the file lost. `samples` is silent there."""

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def has_lost_sound(flags: Iterable[Notice]) -> bool:
    return any(flag.code in _LOST_SOUND_FLAGS for flag in flags)
