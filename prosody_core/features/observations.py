"""The series of durations, pitches and counts that the metrics summarise."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SILENCE_SECONDS, Analysis, Span, Tone, semitones
from prosody_core.features.accuracies import Accuracies
from prosody_core.features.melody import FEWEST_VOWEL_FRAMES, LARGEST_MOVE_SEMITONES
from prosody_core.features.native_timing import SHORTEST_SECONDS, Timing
from prosody_core.features.summaries import contrast, steadied
from prosody_core.features.tune import Tune
from prosody_core.features.wording import Wording

FEWEST_PITCH_FRAMES = 10
_PRIOR_PAIRS = 9


def voiced_semitones(hertz: np.ndarray) -> np.ndarray:
    return semitones(hertz[hertz > 0].astype(float))


def _durations(spans: Iterable[Span]) -> np.ndarray:
    return np.array([span.duration for span in spans], float)


class Observations:
    """Arrays about syllables have one entry per syllable, NaN where it could not be measured."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        syllables = analysis.syllables
        self.words = len(analysis.words)
        self.syllables = len(syllables)
        self.runs = len(analysis.runs())
        self.chunks = _durations(analysis.chunks)
        self.seconds = speech.duration if (speech := analysis.speech) else 0.0

        self.silences = _durations(analysis.pauses)
        self.long_pauses = self.silences[self.silences.round(6) > LONG_PAUSE_SECONDS]
        self.pauses_within = _durations([pause for pause in analysis.pauses if pause.within_phrase])
        self.pauses_between = _durations([pause for pause in analysis.pauses if not pause.within_phrase])
        self.fillers = _durations([event for event in analysis.disfluencies if event.kind == "filled_pause"])
        self.repeats = len(analysis.disfluencies) - len(self.fillers)
        self.speaking_seconds = self.seconds - self.silences.sum() - self.fillers.sum()

        self.syllable_seconds = _durations(syllables).clip(SHORTEST_SECONDS)
        self.vowel_seconds = _durations([syllable.nucleus for syllable in syllables]).clip(SHORTEST_SECONDS)
        gaps = np.array([after.start - before.end for before, after in pairwise(syllables)])
        self.joins_next = gaps.round(6) <= SILENCE_SECONDS
        """For each syllable but the last: no pause or filler comes before the next."""

        self.stresses = np.flatnonzero([syllable.stressed for syllable in syllables])
        self.boundaries = np.flatnonzero([syllable.tone is not None for syllable in syllables])
        self.wording = Wording(analysis)
        self.not_strong = ~self.wording.strong & self.wording.recognised
        self.tune, self.timing = Tune(analysis, self.wording), Timing(analysis, self.wording)
        self.accuracies = Accuracies(analysis)

    def lead_of_strong(self, values: np.ndarray, *, typical: float) -> float | None:
        """How far the strong syllables' values lie above the others', drawn towards `typical` where there are few."""
        lead = contrast(values, self.wording.strong, self.not_strong)
        return steadied(lead, min(self.wording.strong.sum(), self.not_strong.sum()), typical, _PRIOR_PAIRS)

    def tones(self, tone: Tone) -> np.ndarray:
        """The positions of the syllables that carry it."""
        return np.flatnonzero([syllable.tone == tone for syllable in self._analysis.syllables])

    @cached_property
    def stress_intervals(self) -> np.ndarray:
        """Seconds from one stressed vowel's start to the next, on a clock that runs only during syllables."""
        onsets = np.array([syllable.nucleus.start - syllable.start for syllable in self._analysis.syllables])
        clock = self.syllable_seconds.cumsum() - self.syllable_seconds + onsets
        return np.diff(clock[self.stresses])

    @cached_property
    def vowel_decibels(self) -> np.ndarray:
        intensity, nuclei = self._analysis.intensity, (syllable.nucleus for syllable in self._analysis.syllables)
        return np.array([np.fmax.reduce(intensity.between(v.start, v.end), initial=np.nan) for v in nuclei], float)

    @cached_property
    def pitch(self) -> np.ndarray:
        """Semitones of the voiced frames inside words, with the outer 5% at each end drawn in. Empty if too few."""
        frames = np.concatenate([np.empty(0), *map(self._semitones, self._analysis.words)])
        if len(frames) < FEWEST_PITCH_FRAMES:
            return np.empty(0)
        return frames.clip(*np.percentile(frames, (5, 95), method="nearest"))

    @cached_property
    def vowel_pitch(self) -> np.ndarray:
        """Each vowel's median, held within the speaker's range."""
        if not len(self.pitch):
            return np.full(self.syllables, np.nan)
        medians = [np.median(frames) if len(frames) >= FEWEST_VOWEL_FRAMES else np.nan for frames in self._vowel_frames]
        return np.clip(medians, self.pitch.min(), self.pitch.max())

    @cached_property
    def pitch_steps(self) -> np.ndarray:
        """From each voiced vowel to the next."""
        return _capped(np.diff(self.vowel_pitch[~np.isnan(self.vowel_pitch)]))

    @cached_property
    def pitch_glides(self) -> np.ndarray:
        """Within each vowel."""
        return _capped(np.array([_glide(frames) for frames in self._vowel_frames]))

    @cached_property
    def final_glides(self) -> np.ndarray:
        """Within each phrase's last syllable, from its vowel on."""
        finals = (self._analysis.syllables[index] for index in self.boundaries)
        return _capped(np.array([_glide(self._semitones(Span(last.nucleus.start, last.end))) for last in finals]))

    @cached_property
    def _vowel_frames(self) -> list[np.ndarray]:
        return [self._semitones(syllable.nucleus) for syllable in self._analysis.syllables]

    def _semitones(self, span: Span) -> np.ndarray:
        return voiced_semitones(self._analysis.pitch.between(span.start, span.end))


def _glide(frames: np.ndarray) -> float:
    """From the mean of the first third to the mean of the last."""
    third = len(frames) // 3
    return float(frames[-third:].mean() - frames[:third].mean()) if third else np.nan


def _capped(moves: np.ndarray) -> np.ndarray:
    return np.abs(moves).clip(max=LARGEST_MOVE_SEMITONES)
