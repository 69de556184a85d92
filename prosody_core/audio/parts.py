"""What a walk over a file's structure finds."""

from collections.abc import Iterator
from dataclasses import dataclass

from prosody_core.errors import UnscorableError

_MOST_STEPS = 1_000_000  # Fifteen minutes in the smallest frames that any codec uses are 360,000.

Steps = Iterator[int]


@dataclass(frozen=True)
class Part:
    """One recording, which decodes alone. A file has several where recordings were joined end to end."""

    demuxer: str
    data: bytes
    kept_share: float = 1.0
    """The share of its stated size that is there."""
    breaks: tuple[tuple[float, float], ...] = ()
    """Where sound was lost and how much, both as shares of the sound that is there. FFmpeg's clock misplaces these."""
    packets: int = 0
    """How many it holds, of any track, where they were counted. FFmpeg may skip some quietly."""
    unfinished: bool = False
    """It breaks off, and does not say how long it should be."""
    open_ended: bool = False
    """It is raw samples with no stated length, so only the sound can show whether it was cut."""


def bounded_steps() -> Steps:
    """All loops over one file draw on one of these, so that a crafted file cannot keep them going for minutes."""
    yield from range(_MOST_STEPS)
    raise damaged("it is made of too many pieces")


def damaged(cause: str) -> UnscorableError:
    return UnscorableError("damaged_audio", f"The file is damaged: {cause}. Upload or record the answer again.")


def little_endian(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")


def big_endian(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size])
