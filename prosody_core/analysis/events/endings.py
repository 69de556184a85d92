"""The pitch at the end of each phrase, and the cues by which its boundary tone is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import Contour, Phone, Syllable, semitones

LONGEST_TAIL_SYLLABLES = 3
FEWEST_VOICED_STEPS = 4

_SONORANTS = frozenset(("M", "N", "NG", "L", "R", "W", "Y"))
_HEAD_SYLLABLES = 7
_HEAD_TOP_PERCENTILE = 90
_OVERHANG_STEPS = 2
"""Voicing may outlast the aligner's boundary by this much."""
_AUDIBLE_DB = (14, 22, 35)
"""The tail is described down to each of these depths under its loudest moment. A soft end may be a rise or creak."""
_LEAP_SEMITONES = 2.5
"""No voice glides this far in one step, so a larger change is creak or a tracking error."""
_LEAP_PER_UNVOICED_STEP = 0.4
_SMALL_SEMITONES = 1.5
"""Distances count in full up to about this size, and by their logarithm beyond it."""


@dataclass(frozen=True, eq=False)
class Ending:
    """Semitones from the speaker's median, every 10 ms; NaN where unvoiced."""

    head: np.ndarray
    """Before the last accent."""
    tail: np.ndarray
    """From the last accent's vowel on."""
    decibels: np.ndarray
    """The tail's intensity."""

    @property
    def is_voiced(self) -> bool:
        return bool(np.isfinite(self.tail).sum() >= FEWEST_VOICED_STEPS)


def last_accent(phrase: Sequence[Syllable]) -> Syllable:
    """The last syllable with a main stress, if it is near the end."""
    nearest_first = reversed(phrase[-LONGEST_TAIL_SYLLABLES:])
    return next((syllable for syllable in nearest_first if syllable.nucleus.symbol[-1] == "1"), phrase[-1])


def find_endings(
    syllables: Sequence[Syllable],
    phones: Sequence[Phone],
    phrase_ends: Sequence[int],
    pitch: Contour,
    intensity: Contour,
) -> list[Ending]:
    # Pitch inside an obstruent is the consonant's doing, not the tune's.
    heights = np.full(len(pitch.values), np.nan)
    for phone in phones:
        if phone.is_vowel or phone.symbol in _SONORANTS:
            steps = slice(round(phone.start / pitch.step), round(phone.end / pitch.step) + _OVERHANG_STEPS)
            heights[steps] = semitones(pitch.values[steps])
    melody = Contour(heights - np.nanmedian(heights) if np.isfinite(heights).any() else heights)
    endings = []
    for before, end in pairwise([-1, *phrase_ends]):
        phrase = syllables[before + 1 : end + 1][-_HEAD_SYLLABLES:]
        start, stop = last_accent(phrase).nucleus.start, phrase[-1].end + _OVERHANG_STEPS * pitch.step
        head = melody.between(phrase[0].start, start)
        endings.append(Ending(head, melody.between(start, stop), intensity.between(start, stop)))
    return endings


def ending_cues(ending: Ending) -> np.ndarray:
    """The classifier's input, for an ending that `is_voiced`."""
    head = ending.head[np.isfinite(ending.head)]
    if len(head) < FEWEST_VOICED_STEPS:
        head = np.zeros(1)
    voiced = np.flatnonzero(np.isfinite(ending.tail))
    depths = ending.decibels[voiced].max() - ending.decibels[voiced]
    top = float(np.percentile(head, _HEAD_TOP_PERCENTILE))
    cues = [top]
    for depth in _AUDIBLE_DB:
        heard = voiced[depths <= max(depth, np.sort(depths)[FEWEST_VOICED_STEPS - 1])]
        cues += _tail_cues(heard, ending.tail[heard], top)
    return np.arcsinh(np.array(cues) / _SMALL_SEMITONES)


def _tail_cues(steps: np.ndarray, heights: np.ndarray, head_top: float) -> list[float]:
    """In semitones. What the voice glides through is kept apart from its leaps."""
    moves = np.diff(heights, prepend=heights[0])
    leaps = np.abs(moves) > _LEAP_SEMITONES + _LEAP_PER_UNVOICED_STEP * (np.diff(steps, prepend=steps[0] - 1) - 1)
    glide = np.cumsum(np.where(leaps, 0, moves))
    glide[1:-1] = np.sort([glide[:-2], glide[1:-1], glide[2:]], axis=0)[1]  # The median of each three.
    trough, end = int(glide.argmin()), sorted(heights[-3:])[1]
    fall, rise = glide[: trough + 1].max() - glide[trough], glide[-1] - glide[trough]
    return [rise, fall, glide.max() - glide[-1], moves[leaps].sum(), heights[0], end, end - head_top]
