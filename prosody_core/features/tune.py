"""The speaker's tune beside the one that natives give the same words."""

from dataclasses import dataclass

import numpy as np

from prosody_core.analysis.types import Analysis, Span
from prosody_core.features.melody import MEASURES, SHAPES, SIZES, Melody
from prosody_core.features.summaries import correlation, mean, steadied
from prosody_core.features.wording import Wording
from prosody_core.network import shipped_network

TUNE_FILE = "native-tune.safetensors"
NATIVE_UNIT_SEMITONES = 2.3
"""The median native reader's `Melody.unit`."""

_PRIORS = {"agreement": (0.3, 12), "movement": (0.3, 12), "unaccented": (0.2, 6), "continuity": (0.3, 12)}
"""A few syllables say little, so each figure starts from a typical learner's, counted as this many syllables."""
_LEVEL_SPREAD = 0.25
"""Measures that vary less than this are mostly the tracker's noise, and their correlation fades to 0."""
_MOVEMENT_WEIGHTS = (0.75, 0.25)
"""For each of `SIZES`."""
_WIDEST_LINE = 2.0
"""In the speaker's units. A height beyond it counts as this much, so that an octave error decides nothing."""
_DRAWING_GAIN = 1.5
"""A mean over natives is flatter than any one of them, and is drawn this much wider."""


class Tune:
    def __init__(self, analysis: Analysis, wording: Wording) -> None:
        self.melody, self._wording = Melody(analysis, wording), wording
        means = shipped_network(TUNE_FILE).apply(wording.cues)[:, : len(MEASURES)]
        self.said = dict(zip(MEASURES, self.melody.measures().T, strict=True))
        self.expected = dict(zip(MEASURES, means.T, strict=True))

    def agreement(self) -> float | None:
        """Whether the pitch goes up and down where natives' does, inside phrases."""
        return _steadied(mean(self._correlations(SHAPES)), self.said["lift"], "agreement")

    def movement_agreement(self) -> float | None:
        """Whether it moves much where natives' moves much, in either direction."""
        figure = mean(2 * self._correlations(SIZES) * _MOVEMENT_WEIGHTS)
        return _steadied(figure, self.said["movement"], "movement")

    def unaccented_movement(self) -> float | None:
        """Natives pass over the syllables between accents. A learner may give each a tune of its own."""
        between = ~self._wording.strong & ~self.melody.is_ending
        excess = (self.said["movement"] - self.expected["movement"])[between]
        return _steadied(mean(excess), excess, "unaccented")

    def continuity(self) -> float | None:
        """Whether the syllables lie on one line, and do not each start afresh."""
        heights = (self.melody.inner_heights / self.melody.unit).clip(-_WIDEST_LINE, _WIDEST_LINE)
        figure = correlation(heights[:-1], heights[1:], noise=_LEVEL_SPREAD)
        return _steadied(figure, np.diff(heights), "continuity")

    def _correlations(self, names: tuple[str, ...]) -> np.ndarray:
        return np.array(
            [correlation(self.expected[name], self.said[name], noise=_LEVEL_SPREAD) for name in names], float
        )


def _steadied(figure: float | None, by_syllable: np.ndarray, name: str) -> float | None:
    return steadied(figure, int(np.isfinite(by_syllable).sum()), *_PRIORS[name])


@dataclass(frozen=True)
class SyllablePitch(Span):
    """A vowel's pitch, in semitones from the speaker's median."""

    said: float | None
    """None where it has no pitch."""
    expected: float | None
    """What a native reader would be likely to do. None in a word that was not recognised."""
    is_ending: bool
    """In a phrase's ending, whose direction is the speaker's choice."""


def trace_tune(analysis: Analysis) -> list[SyllablePitch]:
    """The real and the expected tune on one scale, for drawing. A flat voice is shown an ordinary native's width."""
    wording = Wording(analysis)
    tune = Tune(analysis, wording)
    expected = tune.expected["height"] * _DRAWING_GAIN * max(tune.melody.unit, NATIVE_UNIT_SEMITONES)
    heights = np.column_stack([tune.melody.heights, np.where(wording.recognised, expected, np.nan)]).round(2)
    return [
        SyllablePitch(syllable.nucleus.start, syllable.nucleus.end, _or_none(said), _or_none(native), is_ending)
        for syllable, (said, native), is_ending in zip(
            analysis.syllables, heights.tolist(), tune.melody.is_ending.tolist(), strict=True
        )
    ]


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else value
