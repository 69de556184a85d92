"""Which syllables stand out, by rule: no labelled corpus is needed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Contour, Syllable, Word
from prosody_core.text.function_words import FUNCTION_WORDS

_NEIGHBOURS = 5
"""How many syllables each way a syllable is compared with."""
_STRESSED_ABOVE = 0.35
_DEACCENTED_BELOW = 0.9
"""A syllable this far under the phrase's most prominent one cannot be its nucleus."""
_NUCLEUS_LEAD = 0.1
_BAR_PER_RELUCTANCE = 2
"""How much higher the bar is for each point by which the dictionary speaks against a stress."""
_EXPECTED_OF_FUNCTION_WORD = -0.6
_EXPECTED_BY_STRESS_DIGIT = {"1": 0.3, "2": -0.3, "0": -0.9}

# The cues are decibels, semitones, and doublings of the vowel's length.
_CUE_WEIGHTS = (0.1, 0.2, 0.9)
_LARGEST_CONTRASTS = np.array([15, 8, 1.5])
_FINAL_DOUBLINGS = 0.5
"""Any syllable is longer at the end of a phrase."""
_UNVOICED_SEMITONES = -4.0
"""A vowel with no pitch is creaky or devoiced, as unaccented ones are."""
_PEAK_QUANTILE = 0.8
_OPEN_VOWELS = ("AA", "AE", "AO", "AW", "AY", "OW", "OY", "EY")
_OPEN_VOWEL_DB, _OPEN_VOWEL_DOUBLINGS = 1.5, 0.3
"""Open vowels are this much louder and longer by nature."""


def mark_stress(
    syllables: Sequence[Syllable], words: Sequence[Word], pitch: Contour, intensity: Contour, phrase_ends: Sequence[int]
) -> list[Syllable]:
    """A syllable is judged against its neighbours, so that pace and declination do not count."""
    if not syllables:
        return []
    cues = np.array([_cues(syllable, pitch, intensity) for syllable in syllables])
    cues[phrase_ends, 2] -= _FINAL_DOUBLINGS
    known = np.isfinite(cues)
    cues[~known] = 0
    nearby = np.ones(2 * _NEIGHBOURS + 1)
    sums, counts = (
        np.column_stack([np.convolve(column, nearby)[_NEIGHBOURS:-_NEIGHBOURS] for column in table.T])
        for table in (cues, known)
    )
    contrasts = np.where(known, cues - sums / np.maximum(counts, 1), _UNVOICED_SEMITONES)
    expected = np.array([_expectation(syllable, words) for syllable in syllables])
    prominence = contrasts.clip(-_LARGEST_CONTRASTS, _LARGEST_CONTRASTS) @ _CUE_WEIGHTS + expected
    for before, end in pairwise([-1, *phrase_ends]):
        _raise_nucleus(prominence[before + 1 : end + 1], expected[before + 1 : end + 1])
    # A phrase opens high and loud, which alone would stress many an "it" and "and".
    bars = _STRESSED_ABOVE - _BAR_PER_RELUCTANCE * np.minimum(expected, 0)
    return [
        replace(syllable, stressed=value > bar, prominence=round(value, 3))
        for syllable, value, bar in zip(syllables, prominence.tolist(), bars.tolist(), strict=True)
    ]


def _raise_nucleus(prominence: np.ndarray, expected: np.ndarray) -> None:
    """Listeners hear a phrase's last accent as its strongest, though it is usually lower and softer than the first."""
    accents = np.flatnonzero((expected > 0) & (prominence > prominence.max() - _DEACCENTED_BELOW))
    if len(accents):
        prominence[accents[-1]] = prominence.max() + _NUCLEUS_LEAD


def _cues(syllable: Syllable, pitch: Contour, intensity: Contour) -> tuple[float, float, float]:
    vowel = syllable.nucleus
    hertz = pitch.between(vowel.start, vowel.end)
    voiced = hertz[np.isfinite(hertz)]
    is_open = vowel.symbol[:2] in _OPEN_VOWELS
    return (
        float(intensity.between(vowel.start, vowel.end).max()) - _OPEN_VOWEL_DB * is_open,
        12 * float(np.log2(np.sort(voiced)[int(len(voiced) * _PEAK_QUANTILE)])) if len(voiced) else np.nan,
        float(np.log2(vowel.duration)) - _OPEN_VOWEL_DOUBLINGS * is_open,
    )


def _expectation(syllable: Syllable, words: Sequence[Word]) -> float:
    """What the dictionary expects. A learner can overrule it by sound alone."""
    text = words[syllable.nucleus.word].text
    if text == UNCLEAR:
        return 0.0
    if text in FUNCTION_WORDS:
        return _EXPECTED_OF_FUNCTION_WORD
    return _EXPECTED_BY_STRESS_DIGIT[syllable.nucleus.symbol[-1]]
