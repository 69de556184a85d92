"""What the analysis finds. Times are seconds in the uploaded recording."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from prosody_core import codec
from prosody_core.audio.recording import Recording
from prosody_core.errors import Notice
from prosody_core.speech.phones import is_vowel
from prosody_core.versions import ANALYSIS_VERSION

FRAME_SECONDS = 0.02
SILENCE_SECONDS = 0.15
LONG_PAUSE_SECONDS = 0.5
FRAME_LEVEL = 0.18
"""What one level of a frame's byte stands for. No value of a standardised frame is beyond 127 of them."""
UNCLEAR = "[unclear]"
"""The text of a word that was heard but not recognised."""
SENTENCE_ENDS = frozenset(".?!")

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
    accuracy: float | None = None
    """How well it was pronounced, 0 to 10."""
    stress_error: bool | None = None
    """Whether the wrong syllable was stressed. None for a word of one syllable, or one that the dictionary lacks."""
    stress_error_probability: float | None = None
    clarity: float | None = None
    """The pronunciation rating, 0 to 10, of a sentence that was all spoken like it. Finer than `accuracy` near 10."""
    in_text: bool = False
    """It stands in the transcript or passage that was supplied, so it is known to be the word that was meant."""


@dataclass(frozen=True)
class Phone(Span):
    symbol: str
    """ARPAbet; a vowel ends in its dictionary stress digit."""
    word: int
    """Index into `Analysis.words`."""
    fit: float = 0.0
    """Mean log ratio of this phone's probability to the likeliest phone's; 0 is best."""
    accuracy: float | None = None
    """How well it was pronounced, 0 to 10."""
    sounds_like: str | None = None
    """The phone that was said instead, where that is sure."""

    @property
    def is_vowel(self) -> bool:
        return is_vowel(self.symbol)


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


IgnoredKind = Literal["other_voice", "background_talk", "other_language", "prompt", "before_answer", "lost_audio"]


@dataclass(frozen=True)
class Ignored(Span):
    """A stretch that is not part of the answer."""

    kind: IgnoredKind
    fills_pause: bool = False
    """Whether it is the prompt, read back by the test-taker in the middle of the answer."""

    @property
    def stops_the_clock(self) -> bool:
        """Whether it counts as no time at all. The others count as silence, so that they cannot hide a pause."""
        return not (self.fills_pause or self.kind in ("background_talk", "other_language"))


@dataclass(frozen=True)
class Miscue(Span):
    """A place where a reading differs from its passage. An omission takes no time."""

    kind: Literal["omission", "insertion", "substitution"]
    expected: str | None
    said: str | None


@dataclass(frozen=True)
class SuppliedTextFit:
    """How well a text that the caller sent matches the recording."""

    words_found: float
    """The share of its words that the sound bears out."""
    word_agreement: float
    phone_agreement: float
    """How alike it is to the recognised text, from 0 to 1, in words and in their phones."""
    unclear_share: float
    fit: float
    native_fit: float
    misfit_share: float
    """These four are as in `RecognitionConfidence`, for the supplied words."""


@dataclass(frozen=True)
class RecognitionConfidence:
    """How sure the recogniser and the aligner were. Each is a mean, so none moves with the recording's length."""

    token_log_probability: float
    token_probability: float
    doubtful_tokens: float
    """The share of the recogniser's tokens that it was unsure of."""
    english_log_odds: float
    rival_language: float
    """The probability of the likeliest other language."""
    unclear_share: float
    """The share of the speech that matched no word."""
    unknown_share: float
    """The share of the phones that are in words which the dictionary lacks."""
    fit: float
    fit_by_time: float
    """The mean `Phone.fit`, by phone and weighted by duration."""
    native_fit: float
    native_fit_by_time: float
    """The same, by the phone model of native speech."""
    misfit_share: float
    """The share of the phones that fit the native model badly."""
    sharpness: float
    native_sharpness: float
    """The mean probability of the likeliest phone, whatever the words are, by each phone model."""
    supplied: SuppliedTextFit | None = None


def semitones(hertz: np.ndarray) -> np.ndarray:
    """Semitones above 100 Hz. NaN stays NaN."""
    return 12 * np.log2(hertz / 100)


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
    levels: np.ndarray
    """int8, shaped (frames, layers, width), from the lowest layer kept to the highest. Frames are only ever pooled,
    which cancels out the rounding."""

    def between(self, start: float, end: float) -> np.ndarray:
        first, last = np.searchsorted(self.times, (start, end))
        return self.levels[first:last] * np.float32(FRAME_LEVEL)


@dataclass(frozen=True, eq=False)
class Analysis:
    """What is stored of a recording. It holds all that the features need."""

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
    confidence: RecognitionConfidence | None = None
    """None where there are no words."""
    copies: tuple[Span, ...] = ()
    """Stretches that duplicate an earlier one, and are left out of the features."""
    asides: tuple[Span, ...] = ()
    """Long stretches of a reading that are not in its passage. They are left out of the features too."""
    ignored: tuple[Ignored, ...] = ()
    miscues: tuple[Miscue, ...] | None = None
    """None without a passage."""
    completeness: float = 1.0
    """How much of the task was done, from 0 to 1."""
    flags: tuple[Notice, ...] = ()
    refusal: Notice | None = None
    """Why this is not an answer that can be scored."""
    mean_frame: np.ndarray | None = None
    """The encoder's mean frame over the speech that counts, float16. None without words, and in version 1."""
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
        breaks: list[Span] = [pause for pause in self.pauses if round(pause.duration, 6) > pause_seconds]
        breaks += [each for each in self.ignored if each.stops_the_clock and speech.start < each.start < speech.end]
        breaks.sort(key=lambda span: span.start)
        starts = [speech.start, *(each.end for each in breaks)]
        ends = [*(each.start for each in breaks), speech.end]
        return tuple(run for run in map(Span, starts, ends, strict=True) if round(run.duration, 6) > 0)

    def to_bytes(self) -> bytes:
        return codec.to_bytes(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Analysis:
        return codec.from_bytes(data, cls, upgrade=_from_version_1)


def _from_version_1(stored: dict[str, Any]) -> None:
    """Version 1 kept the confidence as one flat dictionary."""
    if flat := stored.get("evidence"):
        supplied = {name.removeprefix("supplied_"): flat[name] for name in flat if name.startswith("supplied_")}
        stored["confidence"] = flat | {"supplied": supplied or None}


@dataclass(frozen=True, eq=False)
class FreshAnalysis:
    """An analysis with what is too large to store. It exists only in the process that made it."""

    analysis: Analysis
    recording: Recording
    frames: EncoderFrames
