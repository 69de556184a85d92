"""What the analysis finds. Times are seconds in the uploaded recording."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from prosody_core import codec
from prosody_core.errors import Notice
from prosody_core.versions import ANALYSIS_VERSION

SILENCE_SECONDS = 0.15
LONG_PAUSE_SECONDS = 0.5
UNCLEAR = "[unclear]"
"""The text of a word that was heard but not recognised."""

Tone = Literal["L-L%", "L-H%", "H-L%", "H-H%"]


@dataclass(frozen=True)
class Span:
    start: float
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Word(Span):
    text: str
    """Lower case, without punctuation. Filled pauses are not words; repeated words are."""
    punctuation: str = ""
    """The mark that follows it in the transcript, if any."""
    confidence: float | None = None
    """How well the sound fits the word's phones, 0 to 1; None for `UNCLEAR`."""


@dataclass(frozen=True)
class Phone(Span):
    symbol: str
    """ARPAbet; a vowel ends in its dictionary stress digit."""
    word: int
    """Index into `Analysis.words`."""
    fit: float = 0.0
    """Mean log ratio of this phone's probability to the likeliest phone's; 0 is best."""

    @property
    def is_vowel(self) -> bool:
        return self.symbol[-1].isdigit()


@dataclass(frozen=True)
class Syllable(Span):
    nucleus: Phone
    stressed: bool = False
    prominence: float = 0.0
    """How far it stands out in length, loudness and pitch; comparable within a recording."""
    tone: Tone | None = None
    """Set on the last syllable of a phrase."""


@dataclass(frozen=True)
class Pause(Span):
    """A silence of more than `SILENCE_SECONDS` between the first and the last speech."""

    within_phrase: bool = False
    """True where the wording gives no reason to pause."""


@dataclass(frozen=True)
class Disfluency(Span):
    kind: Literal["filled_pause", "repeat"]
    """A repeat spans the first, abandoned saying of the words."""


@dataclass(frozen=True, eq=False)
class Contour:
    """Evenly spaced values; value `i` is centred on `(i + 0.5) * step`. NaN where undefined."""

    values: np.ndarray
    step: float = 0.01

    @property
    def times(self) -> np.ndarray:
        return (np.arange(len(self.values)) + 0.5) * self.step

    def between(self, start: float, end: float) -> np.ndarray:
        return self.values[max(round(start / self.step), 0) : max(round(end / self.step), 0)]


@dataclass(frozen=True, eq=False)
class EncoderFrames:
    """The speech encoder's 20 ms frames, in time order. Long silences have none."""

    times: np.ndarray
    vectors: np.ndarray
    """float16, shaped (frames, layers, width), from the lowest layer kept to the highest."""

    def between(self, start: float, end: float) -> np.ndarray:
        first, last = np.searchsorted(self.times, (start, end))
        return self.vectors[first:last]


@dataclass(frozen=True, eq=False)
class Analysis:
    duration: float
    pitch: Contour
    """Hertz; NaN where unvoiced."""
    intensity: Contour
    """Decibels, after the speech has been brought to a standard level."""
    words: tuple[Word, ...] = ()
    phones: tuple[Phone, ...] = ()
    syllables: tuple[Syllable, ...] = ()
    pauses: tuple[Pause, ...] = ()
    disfluencies: tuple[Disfluency, ...] = ()
    transcript: str = ""
    """As recognised or as supplied, with its punctuation."""
    snr_db: float | None = None
    evidence: dict[str, float] = field(default_factory=dict)
    """The recogniser's and the aligner's measures of their own certainty."""
    copies: tuple[Span, ...] = ()
    """Stretches that duplicate an earlier one, and are left out of the features."""
    flags: tuple[Notice, ...] = ()
    refusal: Notice | None = None
    """Why this is not an answer that can be scored."""
    frames: EncoderFrames | None = None
    """Too large to store: None after `from_bytes`."""
    version: int = ANALYSIS_VERSION

    @property
    def speech(self) -> Span | None:
        """From the first word or filler to the last."""
        spoken = (*self.words, *self.disfluencies)
        if not spoken:
            return None
        return Span(min(span.start for span in spoken), max(span.end for span in spoken))

    @property
    def speech_seconds(self) -> float:
        """Time spent speaking, without pauses."""
        return sum(run.duration for run in self.runs())

    @property
    def chunks(self) -> tuple[Span, ...]:
        """The stretches of speech between long pauses."""
        return self.runs(LONG_PAUSE_SECONDS)

    def runs(self, pause_seconds: float = SILENCE_SECONDS) -> tuple[Span, ...]:
        """The stretches of speech between pauses longer than `pause_seconds`."""
        speech = self.speech
        if speech is None:
            return ()
        breaks = [pause for pause in self.pauses if round(pause.duration, 6) > pause_seconds]
        starts = [speech.start, *(pause.end for pause in breaks)]
        ends = [*(pause.start for pause in breaks), speech.end]
        return tuple(map(Span, starts, ends))

    def to_bytes(self) -> bytes:
        return codec.to_bytes(replace(self, frames=None))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Analysis":
        return codec.from_bytes(data, cls)
