"""How well the words and phones were said. Everything is NaN in an analysis that predates these judgements."""

from collections.abc import Iterable

import numpy as np

from prosody_core.analysis.types import Analysis

POORLY_SAID_ACCURACY = 6.0
_PARTLY_POOR_WITHIN = 1.0
"""A word this near the line counts in part, so that a tenth of a point cannot tip it."""


def _known(values: Iterable[float | None]) -> np.ndarray:
    return np.array(list(values), float)


class Accuracies:
    def __init__(self, analysis: Analysis) -> None:
        self.words = _known(word.accuracy for word in analysis.words)
        self.vowels = _known(phone.accuracy for phone in analysis.phones if phone.is_vowel)
        self.consonants = _known(phone.accuracy for phone in analysis.phones if not phone.is_vowel)
        self.poorly_said = (0.5 + (POORLY_SAID_ACCURACY - self.words) / (2 * _PARTLY_POOR_WITHIN)).clip(0, 1)
        self.stress_errors = _known(word.stress_error_probability for word in analysis.words)
        self.clarity = _known(analysis.words[phone.word].clarity for phone in analysis.phones)
        """For each phone, its word's."""
