"""Where the recognised words fit the sound so badly that the speech model should be asked again."""

from collections.abc import Sequence

import numpy as np

from prosody_core.analysis.spans import total_seconds
from prosody_core.analysis.types import SILENCE_SECONDS, Span
from prosody_core.analysis.words.spoken import Spoken

_MISHEARD_CONFIDENCE = 0.25
_SHORTEST_MISHEARD_SECONDS = 1.0
_MOST_WIDENING_WORDS = 8

_PHRASE_PAUSE_SECONDS = 0.25
_JOINED_PAUSE_SECONDS = 0.6
_SHORTEST_PHRASE_SECONDS, _USUAL_PHRASE_SECONDS, _LONGEST_PHRASE_SECONDS = 0.7, 1.2, 2.2
_DOUBTFUL_ENGLISH = 0.65
"""Under this, a phrase's mean confidence, with 0 for a word that the dictionary lacks, may mean another language."""


def misheard_seconds(spoken: Sequence[Spoken]) -> float:
    return total_seconds(item for item in spoken if _is_misheard(item))


def misheard_stretch(spoken: Sequence[Spoken]) -> slice | None:
    """The stretch in which misheard speech most outweighs the rest, widened to the pauses around it."""
    totals = np.cumsum(
        [0, *(item.duration * (1 if _is_misheard(item) else -1) * (not item.is_filler) for item in spoken)]
    )
    excess = totals - np.minimum.accumulate(totals)
    if excess.max() < _SHORTEST_MISHEARD_SECONDS:
        return None
    stop = int(excess.argmax())
    start = int(totals[:stop].argmin())
    breaks = [0, *(row for row in range(1, len(spoken)) if _gap(spoken, row) > SILENCE_SECONDS), len(spoken)]
    return slice(
        max(start - _MOST_WIDENING_WORDS, *(row for row in breaks if row <= start)),
        min(stop + _MOST_WIDENING_WORDS, *(row for row in breaks if row >= stop)),
    )


def doubtful_phrases(spoken: Sequence[Spoken]) -> list[Span]:
    """Stretches of a second or more between pauses, whose words may not be English."""
    phrases: list[list[Spoken]] = []
    for row, item in enumerate(spoken):
        length = total_seconds(phrases[-1]) if phrases else np.inf
        needed = _PHRASE_PAUSE_SECONDS if length >= _USUAL_PHRASE_SECONDS else _JOINED_PAUSE_SECONDS
        if length >= _LONGEST_PHRASE_SECONDS or _gap(spoken, row) > needed:
            phrases.append([])
        phrases[-1].append(item)
    worded = ([item for item in phrase if not item.is_filler] for phrase in phrases)
    return [
        Span(words[0].start, words[-1].end)
        for words in worded
        if total_seconds(words) >= _SHORTEST_PHRASE_SECONDS and english_fit(words) < _DOUBTFUL_ENGLISH
    ]


def english_fit(words: Sequence[Spoken]) -> float:
    confidences = [(word.confidence or 0) * word.in_dictionary for word in words]
    return float(np.average(confidences, weights=[word.duration for word in words]))


def _is_misheard(item: Spoken) -> bool:
    return not item.is_filler and (item.confidence or 0) < _MISHEARD_CONFIDENCE


def _gap(spoken: Sequence[Spoken], row: int) -> float:
    return spoken[row].start - spoken[row - 1].end
