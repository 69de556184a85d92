"""The pitch of each syllable, in a form that neither its length nor the speaker's key or liveliness changes."""

import numpy as np

from prosody_core.analysis.events.endings import LONGEST_TAIL_SYLLABLES
from prosody_core.analysis.types import Analysis, semitones
from prosody_core.features.summaries import mean, neighbours_mean
from prosody_core.features.wording import Wording, count_until

LARGEST_MOVE_SEMITONES = 7.0
"""A larger move is more often creak or a tracking error than melody, and counts as this much."""
FEWEST_VOWEL_FRAMES = 3

SHAPES = ("step", "jump", "early glide", "late glide", "lift")
"""Signed: from the last vowel's middle, from its end, through each half of the vowel, and over its neighbours."""
SIZES = ("movement", "step size")
"""Unsigned, as logarithms: the range within the vowel, and the distance from the last one."""
MEASURES = (*SHAPES, *SIZES, "height")

_NOISE_SEMITONES = 0.2
"""Added to the unit, so that the tracker's jitter on a monotone is not magnified into a tune."""
_NEIGHBOURS = 7
_SHAPE_LIMITS = np.array([2, 2, 0.8, 0.8, 2])
"""In units. Each shape levels off beyond its limit, so that one wild value decides nothing."""
_SMALLEST_SIZE = 0.2
_LARGEST_HEIGHT = 4.0


class Melody:
    """Each array has one entry per syllable, NaN where its vowel has no pitch."""

    def __init__(self, analysis: Analysis, wording: Wording) -> None:
        frames = semitones(analysis.pitch.values.astype(float))
        vowels = np.array([(each.nucleus.start, each.nucleus.end) for each in analysis.syllables]).reshape(-1, 2)
        bounds = (vowels / analysis.pitch.step).round().astype(int)
        self._thirds, self.ranges = _thirds(frames, bounds), _ranges(frames, bounds)
        self._recognised = wording.recognised

        voiced = np.isfinite(self._thirds).sum(axis=1)
        heights = np.nansum(self._thirds, axis=1) / np.where(np.isfinite(self.ranges), voiced.clip(1), np.nan)
        self.heights = heights - np.nanmedian(heights) if np.isfinite(heights).any() else heights
        """Semitones from the speaker's median."""

        ends = wording.ends_phrase | np.array([each.tone in ("L-H%", "H-H%") for each in analysis.syllables], bool)
        is_near_end = count_until(np.ones(len(ends), int), ends) < LONGEST_TAIL_SYLLABLES
        self.is_ending = is_near_end & (count_until(wording.lexical_stress == 1, ends) == 0)
        """From a phrase's last accent on, where rising or falling is the speaker's choice."""
        self.inner_heights = np.where(self.is_ending, np.nan, self.heights)

        steps = [_step_sizes(each) for each in (self.inner_heights, self.heights)]
        self.unit = (mean(steps[0]) or mean(steps[1]) or 0) + _NOISE_SEMITONES
        """The speaker's usual step between syllables, in semitones."""

    def measures(self) -> np.ndarray:
        """(syllables, `MEASURES`), in the speaker's `unit`. Shapes leave out the endings."""
        first, middle, last = np.where(np.isfinite(self.inner_heights), self._thirds.T, np.nan)
        inner = self.inner_heights
        shapes = np.column_stack(
            [
                *(np.diff(inner, prepend=np.nan), first - np.r_[np.nan, last][:-1], middle - first, last - middle),
                inner - neighbours_mean(inner, _NEIGHBOURS),
            ]
        )
        sizes = np.column_stack([self.ranges, _step_sizes(self.heights)])
        measures = np.column_stack(
            [
                2 * np.tanh(shapes / self.unit / _SHAPE_LIMITS),
                np.log((sizes + _NOISE_SEMITONES / 2) / self.unit + _SMALLEST_SIZE),
                (self.heights / self.unit).clip(-_LARGEST_HEIGHT, _LARGEST_HEIGHT),
            ]
        )
        return np.where(self._recognised[:, None], measures, np.nan)


def _step_sizes(heights: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(heights, prepend=np.nan)).clip(max=LARGEST_MOVE_SEMITONES)


def _thirds(frames: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(vowels, 3): the mean of the voiced frames in each third. A frame on a border is shared."""
    edges = np.linspace(bounds[:, 0], bounds[:, 1], 4, axis=1)
    totals, counts = (
        np.diff(np.interp(edges, np.arange(len(frames) + 1), np.r_[0, np.cumsum(values)]))
        for values in (np.nan_to_num(frames), np.isfinite(frames))
    )
    return np.asarray(totals / np.where(counts > 1 / 2, counts, np.nan))


def _ranges(frames: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    voiced = (own[np.isfinite(own)] for own in (frames[first:stop] for first, stop in bounds))
    ranges = [own.max() - own.min() if len(own) >= FEWEST_VOWEL_FRAMES else np.nan for own in voiced]
    return np.array(ranges, float).clip(max=LARGEST_MOVE_SEMITONES)
