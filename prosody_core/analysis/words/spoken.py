"""What the aligner finds, before it is sorted into words and events."""

from dataclasses import dataclass
from math import exp
from statistics import fmean

from prosody_core.analysis.types import UNCLEAR, Span


@dataclass(frozen=True)
class TimedPhone(Span):
    symbol: str
    fit: float
    native_fit: float


@dataclass(frozen=True)
class Spoken(Span):
    """A word, a filler, or a stretch of speech that no word accounts for."""

    text: str
    punctuation: str
    phones: tuple[TimedPhone, ...]
    is_filler: bool
    in_dictionary: bool = False
    place: int | None = None
    """Its index among the words of the text that is being followed, if it is one of them."""

    @property
    def confidence(self) -> float | None:
        """How well the sound fits its phones, from 0 to 1. None if it matched no word."""
        return None if self.text == UNCLEAR else fmean([exp(phone.fit) for phone in self.phones])
