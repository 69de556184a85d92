"""What the costly half of the analysis gives. It is too large to store."""

from dataclasses import dataclass, replace

import numpy as np

from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.speakers.network import SpeakerFrames
from prosody_core.analysis.types import Contour, EncoderFrames, Ignored, Span
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.analysis.words.timing import PhoneGrid, time_words
from prosody_core.errors import Notice
from prosody_core.speech.phone_head import PhoneScores, phone_probabilities
from prosody_core.speech.recogniser import Recognition
from prosody_core.text.transcript import tokenise


@dataclass(frozen=True)
class PhraseLanguage(Span):
    """Which language a few seconds of speech sound like, when they are heard alone."""

    foreign_log_odds: float
    """For the likeliest other language against English."""


@dataclass(frozen=True, eq=False)
class Window:
    steps: np.ndarray
    """The 10 ms steps of the recording that it is made of."""
    phones: PhoneScores
    recognition: Recognition
    spoken: tuple[Spoken, ...] = ()
    """The recognised words that the sound bears out, with their times, and the rest of the speech."""
    languages: tuple[PhraseLanguage, ...] = ()
    """Only for the phrases whose English words fit badly."""

    def align(self, text: str, pitch: Contour, intensity: Contour, rows: slice = slice(None)) -> tuple[Spoken, ...]:
        """The recogniser's `text` for those of the steps. Its words have no `place`, as nobody supplied it."""
        phones = PhoneScores(self.phones.any_accent[rows], self.phones.native[rows])
        spoken = time_words(PhoneGrid(self.steps[rows], phones, pitch, intensity), tokenise(text))
        return tuple(replace(item, place=None) for item in spoken)


@dataclass(frozen=True, eq=False)
class Acoustics:
    """Everything is measured with the `ignored` stretches muted."""

    duration: float
    clipped_share: float
    flags: tuple[Notice, ...]
    gain: float
    pitch: Contour
    intensity: Contour
    windows: tuple[Window, ...]
    frames: EncoderFrames
    copies: tuple[Span, ...]
    speakers: SpeakerFrames | None = None
    """None if there are no frames."""
    ignored: tuple[Ignored, ...] = ()
    unmuted_intensity: Contour | None = None
    """Where background talk was muted, the intensity before that, which says how noisy the room was."""
    wrong_speed: bool = False

    @property
    def spoken(self) -> list[Spoken]:
        return [item for window in self.windows for item in window.spoken]

    def native_sharpness(self) -> np.ndarray:
        """For each frame, the probability of its likeliest phone by the model of native speech."""
        return np.concatenate([phone_probabilities(window.phones.native[::2]).max(axis=1) for window in self.windows])

    def grid(self, span: Span) -> PhoneGrid:
        """The phone scores within a stretch that holds some speech."""
        bounds = round(span.start / STEP_SECONDS), round(span.end / STEP_SECONDS)
        parts = [(window, slice(*np.searchsorted(window.steps, bounds))) for window in self.windows]
        phones = PhoneScores(
            np.concatenate([window.phones.any_accent[rows] for window, rows in parts]),
            np.concatenate([window.phones.native[rows] for window, rows in parts]),
        )
        steps = np.concatenate([window.steps[rows] for window, rows in parts])
        return PhoneGrid(steps, phones, self.pitch, self.intensity)
