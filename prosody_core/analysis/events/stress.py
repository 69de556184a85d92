"""Which syllables stand out, by rule: no labelled corpus is needed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Contour, Syllable, Word
from prosody_core.text.function_words import FUNCTION_WORDS

_NEIGHBOURS = 5
_STRESSED_ABOVE = 0.35
_DEACCENTED_BELOW = 0.9
_CUE_WEIGHTS = (0.1, 0.2, 0.9)
"""Per decibel, per semitone, and per doubling of the vowel's length."""
_UNVOICED_SEMITONES = -4.0
"""A vowel with no pitch is creaky or devoiced, as unaccented ones are."""
_OPEN_VOWELS = ("AA", "AE", "AO", "AW", "AY", "OW", "OY", "EY")


def mark_stress(
    syllables: Sequence[Syllable], words: Sequence[Word], pitch: Contour, intensity: Contour, phrase_ends: Sequence[int]
) -> list[Syllable]:
    """A syllable is judged against its neighbours, so that pace and declination do not count."""
    if not syllables:
        return []
    cues = np.array([_cues(syllable, pitch, intensity) for syllable in syllables])
    cues[phrase_ends, 2] -= 0.5  # Any syllable is longer at the end of a phrase.
    known = np.isfinite(cues)
    cues[~known] = 0
    nearby = np.ones(2 * _NEIGHBOURS + 1)
    sums, counts = (
        np.column_stack([np.convolve(column, nearby)[_NEIGHBOURS:-_NEIGHBOURS] for column in table.T])
        for table in (cues, known)
    )
    contrasts = np.where(known, cues - sums / np.maximum(counts, 1), _UNVOICED_SEMITONES).clip(
        (-15, -8, -1.5), (15, 8, 1.5)
    )
    expected = np.array([_expectation(syllable, words) for syllable in syllables])
    prominence = contrasts @ _CUE_WEIGHTS + expected
    for before, end in pairwise([-1, *phrase_ends]):
        _raise_nucleus(prominence[before + 1 : end + 1], expected[before + 1 : end + 1])
    # A phrase opens high and loud, which alone would stress many an "it" and "and".
    bars = _STRESSED_ABOVE - 2 * np.minimum(expected, 0)
    return [
        replace(syllable, stressed=value > bar, prominence=round(value, 3))
        for syllable, value, bar in zip(syllables, prominence.tolist(), bars.tolist(), strict=True)
    ]


def _raise_nucleus(prominence: np.ndarray, expected: np.ndarray) -> None:
    """Listeners hear a phrase's last accent as its strongest, though it is usually lower and softer than the first."""
    accents = np.flatnonzero((expected > 0) & (prominence > prominence.max() - _DEACCENTED_BELOW))
    if len(accents):
        prominence[accents[-1]] = prominence.max() + 0.1


def _cues(syllable: Syllable, pitch: Contour, intensity: Contour) -> tuple[float, float, float]:
    vowel = syllable.nucleus
    hertz = pitch.between(vowel.start, vowel.end)
    voiced = hertz[np.isfinite(hertz)]
    # Open vowels are louder and longer by nature.
    is_open = vowel.symbol[:2] in _OPEN_VOWELS
    return (
        float(intensity.between(vowel.start, vowel.end).max()) - 1.5 * is_open,
        12 * float(np.log2(np.sort(voiced)[len(voiced) * 4 // 5])) if len(voiced) else np.nan,
        float(np.log2(vowel.duration)) - 0.3 * is_open,
    )


def _expectation(syllable: Syllable, words: Sequence[Word]) -> float:
    """What the dictionary expects. A learner can overrule it by sound alone."""
    text = words[syllable.nucleus.word].text
    if text == UNCLEAR:
        return 0.0
    if text in FUNCTION_WORDS:
        return -0.6
    return {"1": 0.3, "2": -0.3, "0": -0.9}[syllable.nucleus.symbol[-1]]
