"""Each syllable described in its context, after table 25.1 of the paper.

Function word or not stands in for the part of speech, and the gap after a syllable for transcribed silences.
"""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

import numpy as np

from prosody_core.analysis.types import Analysis, Contour, Syllable, Tone
from prosody_core.text.function_words import FUNCTION_WORDS

CONTEXT = 5
"""Syllables on each side."""
NO_TONE = "none"
TONES: tuple[Tone, ...] = get_args(Tone)

_VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
_LONGEST_GAP_SECONDS = 1.0
_FARTHEST_EVENT = 30
_FEWEST_VOICED_FRAMES = 3
_MEASURES, _FACTS = 14, 7
INPUTS = (2 * CONTEXT + 1) * (_MEASURES + _FACTS) + len(_VOWELS) + CONTEXT * (2 + len(TONES)) + 2


def describe_syllables(analysis: Analysis) -> np.ndarray:
    """One row per syllable, with everything but the labels before it. There must be at least one syllable."""
    syllables = analysis.syllables
    measures = np.ma.masked_invalid([_measures(analysis, syllable) for syllable in syllables])
    standard = ((measures - measures.mean(axis=0)) / (measures.std(axis=0) + 1e-6)).filled(0)
    own = np.column_stack((standard, _facts(analysis)))
    padded = np.pad(own, ((CONTEXT, CONTEXT), (0, 0)))
    neighbours = [padded[offset : offset + len(own)] for offset in range(2 * CONTEXT + 1)]
    vowels = [[syllable.nucleus.symbol[:-1] == vowel for vowel in _VOWELS] for syllable in syllables]
    return np.column_stack((*neighbours, vowels)).astype(np.float32)


def describe_history(stresses: Sequence[bool], tones: Sequence[str]) -> np.ndarray:
    """The labels of the syllables so far, as seen from the next one."""
    recent_stresses = [*stresses[: -_FARTHEST_EVENT - 1 : -1], *[False] * CONTEXT]
    recent_tones = [*tones[: -_FARTHEST_EVENT - 1 : -1], *[NO_TONE] * CONTEXT]
    boundaries = [tone != NO_TONE for tone in recent_tones]
    kinds = [tone == kind for tone in recent_tones[:CONTEXT] for kind in TONES]
    spans = [[*events[:-CONTEXT], True].index(True) for events in (recent_stresses, boundaries)]
    return np.array([*recent_stresses[:CONTEXT], *boundaries[:CONTEXT], *kinds, *spans], np.float32)


def ends_word(syllables: Sequence[Syllable]) -> np.ndarray:
    return np.diff([syllable.nucleus.word for syllable in syllables], append=-1) != 0


def _measures(analysis: Analysis, syllable: Syllable) -> list[float]:
    """Those that are standardised within the response. NaN where undefined."""
    word = analysis.words[syllable.nucleus.word]
    decibels = analysis.intensity.between(syllable.start, syllable.end)
    decibels = decibels[np.isfinite(decibels)]
    loudness = [decibels.min(), decibels.max(), decibels.mean()] if len(decibels) else [np.nan] * 3
    durations = np.log(np.maximum([syllable.duration, syllable.nucleus.duration, word.duration], 0.01))
    return [*_pitch(analysis.pitch, syllable), *loudness, *durations]


def _pitch(contour: Contour, syllable: Syllable) -> list[float]:
    hertz = contour.between(syllable.start, syllable.end)
    voiced = np.flatnonzero(hertz > 0)
    voiced_share = len(voiced) / max(len(hertz), 1)
    if len(voiced) < _FEWEST_VOICED_FRAMES:
        return [*[np.nan] * 7, voiced_share]
    octaves, position = np.log2(hertz[voiced], dtype=float), (voiced - voiced.mean()) / len(hertz)
    slope, curve = (np.polyfit(position, octaves, degree)[0] for degree in (1, 2))
    return [octaves.min(), octaves.max(), octaves.mean(), octaves.std(), np.ptp(octaves), slope, curve, voiced_share]


def _facts(analysis: Analysis) -> np.ndarray:
    """Those that mean the same for every speaker."""
    syllables = analysis.syllables
    counts = Counter(syllable.nucleus.word for syllable in syllables)
    last = ends_word(syllables)
    next_starts = [*(syllable.start for syllable in syllables[1:]), np.inf]
    rows = [
        (
            min(next_start - syllable.end, _LONGEST_GAP_SECONDS),
            syllable.duration / max(analysis.words[syllable.nucleus.word].duration, 0.01),
            counts[syllable.nucleus.word],
            "021".index(syllable.nucleus.symbol[-1]),
            analysis.words[syllable.nucleus.word].text in FUNCTION_WORDS,
        )
        for syllable, next_start in zip(syllables, next_starts, strict=True)
    ]
    return np.column_stack((rows, np.roll(last, 1), last))
