"""Following a text through what was said: a transcript, a passage or a prompt.

Where the recognised words agree with the text, they stand. Between those landmarks the text's words are aligned to the
sound, and each is kept only if it is verified. So the result never holds a word merely because the text has it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.spans import total_seconds
from prosody_core.analysis.types import UNCLEAR, Span
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.analysis.words.timing import time_words
from prosody_core.analysis.words.verification import (
    describe_word,
    overlap_seconds,
    phone_agreement,
    probability_said,
    was_recognised,
)
from prosody_core.speech.phones import is_vowel
from prosody_core.text.transcript import Token, tokenise

LIKELY_SAID = 0.6
"""Set on training speakers, to find nine in ten changed words while sparing good readers."""

_LANDMARK_WORDS = 2
"""One shared word is often chance."""
_WORDS_SOUGHT, _WORDS_SEARCHED = 20, 30
"""Between two landmarks, only this much of the text and of the speech is looked at beside each."""
_CONTEXT_WORDS = 12
_EDGE_SECONDS = 0.3
_SHORTEST_UNCLEAR_SECONDS = 0.18
_MOSTLY_COVERED = 0.4

Verifier = Callable[[Sequence[Spoken], Sequence[Sequence[float]]], np.ndarray]
"""The probability that each word was said, given the words and their `describe_word`."""


@dataclass(frozen=True)
class Reading:
    """What was said, set against a text."""

    text: tuple[Token, ...]
    spoken: tuple[Spoken, ...]
    """Everything that was said, in order. The words that belong to the text have their `place` in it."""
    agreements: tuple[float, ...]
    """For each of those words, how alike its phones are to the recognised ones, from 0 to 1."""

    @property
    def found(self) -> list[Spoken]:
        return [item for item in self.spoken if item.place is not None]

    @property
    def share_of_text(self) -> float:
        """The share of the text's words that were said."""
        return len(self.found) / max(len(self.text), 1)

    @property
    def share_of_speech(self) -> float:
        """The share of the time spent on words that went on the text's."""
        return total_seconds(self.found) / max(total_seconds(item for item in self.spoken if not item.is_filler), 1e-6)


def words_of(text: str) -> tuple[Token, ...]:
    """Fillers are left out: they are found in the sound, whether or not a text has them."""
    return tuple(token for token in tokenise(text) if not token.is_filler)


def follow(
    text: Sequence[Token],
    recognised: Sequence[Spoken],
    acoustics: Acoustics,
    verify: Verifier = lambda _, descriptions: probability_said(descriptions),
) -> Reading:
    said, landmarks = _match_words(text, recognised)
    spoken: list[Spoken] = []
    done = 0
    for region, places in _disputed(landmarks, len(said), len(text)):
        spoken += said[done : region.start]
        spoken += _settle(text, places, said, region, acoustics, verify)
        done = region.stop
    spoken += said[done:]
    spoken = _punctuate(_in_order(spoken), text, said)
    agreements = (_agreement(item, said) for item in spoken if item.place is not None)
    return Reading(tuple(text), tuple(spoken), tuple(agreements))


def _match_words(text: Sequence[Token], recognised: Sequence[Spoken]) -> tuple[list[Spoken], list[tuple[int, int]]]:
    """The recognised words, with a place where they match the text, and the row and place of each landmark.

    There is a landmark beyond each end too.
    """
    rows = [row for row, item in enumerate(recognised) if not item.is_filler]
    heard, written = [recognised[row].text for row in rows], [token.text for token in text]
    places: dict[int, int] = {}
    landmarks = [(-1, -1)]
    for first, place, size in SequenceMatcher(None, heard, written, autojunk=False).get_matching_blocks():
        pairs = [(rows[first + step], place + step) for step in range(size)]
        places.update(pairs)
        landmarks += pairs if size >= min(_LANDMARK_WORDS, len(text)) else []
    landmarks.append((len(recognised), len(text)))
    for (row, _), (next_row, _) in pairwise(landmarks):
        # A lone match in the middle of a long stretch will not be looked at again, and is probably chance.
        for unsearched in _between(row, next_row, len(recognised))[_WORDS_SEARCHED:-_WORDS_SEARCHED]:
            places.pop(unsearched, None)
    return [replace(item, place=places.get(row)) for row, item in enumerate(recognised)], landmarks


def _between(landmark: int, next_landmark: int, count: int) -> range:
    """Both are included, as a word that the recogniser missed may lie in their time."""
    return range(max(landmark, 0), min(next_landmark + 1, count))


def _disputed(landmarks: list[tuple[int, int]], rows: int, words: int) -> Iterator[tuple[range, Sequence[int]]]:
    """The rows of what was said, and the places of the text, wherever the text has more between two landmarks."""
    for (row, place), (next_row, next_place) in pairwise(landmarks):
        region, places = _between(row, next_row, rows), _between(place, next_place, words)
        if next_place - place == 1 or not region:
            continue
        if len(region) > 2 * _WORDS_SEARCHED:
            sought = min(len(places) // 2, _WORDS_SOUGHT)
            yield region[:_WORDS_SEARCHED], places[:sought]
            yield region[-_WORDS_SEARCHED:], places[len(places) - sought :]
        elif len(places) > 2 * _WORDS_SOUGHT:
            yield region, [*places[:_WORDS_SOUGHT], *places[-_WORDS_SOUGHT:]]
        else:
            yield region, places


def _settle(
    text: Sequence[Token],
    places: Sequence[int],
    said: Sequence[Spoken],
    region: range,
    acoustics: Acoustics,
    verify: Verifier,
) -> list[Spoken]:
    """The text's words that were said in the region, and the recognised words wherever those leave room."""
    aligned = time_words(acoustics.grid(_span_of(region, said)), [text[place] for place in places], may_skip=True)
    aligned = [item if item.place is None else replace(item, place=places[item.place]) for item in aligned]
    context = said[max(region.start - _CONTEXT_WORDS, 0) : region.stop + _CONTEXT_WORDS]
    landmarks = [said[row] for row in (region[0], region[-1]) if said[row].place in (places[0], places[-1])]
    candidates = _beside_landmarks(aligned, landmarks)
    doubtful = [word for word in candidates if not was_recognised(word, context)]
    chances = verify(doubtful, [describe_word(word, aligned, context) for word in doubtful]) if doubtful else ()
    verified = [word for word, chance in zip(doubtful, chances, strict=True) if chance >= LIKELY_SAID]
    confirmed = [word for word in candidates if word not in doubtful]
    kept = _with_recognised(verified, confirmed, said[region.start : region.stop], landmarks)
    return sorted(_with_the_rest(kept, aligned), key=lambda item: item.start)


def _span_of(region: range, said: Sequence[Spoken]) -> Span:
    before = said[region.start - 1].end if region.start else -np.inf
    after = said[region.stop].start if region.stop < len(said) else np.inf
    return Span(max(said[region[0]].start - _EDGE_SECONDS, before), min(said[region[-1]].end + _EDGE_SECONDS, after))


def _beside_landmarks(aligned: Sequence[Spoken], landmarks: Sequence[Spoken]) -> list[Spoken]:
    """The text's words. A landmark stands even if the aligner moved it, or put another of them in its time."""
    lost = [
        each
        for each in landmarks
        if not any(item.place == each.place and was_recognised(item, [each]) for item in aligned)
    ]
    taken = {None, *(each.place for each in lost)}
    return [item for item in aligned if item.place not in taken and not _is_covered(item, lost)]


def _with_recognised(
    verified: Sequence[Spoken], confirmed: Sequence[Spoken], recognised: Sequence[Spoken], landmarks: Sequence[Spoken]
) -> list[Spoken]:
    """A recognised word keeps its own times where it can, so that a text moves nothing that was heard right."""
    kept, unpaired = list(verified), list(confirmed)
    for item in recognised:
        if twin := next((word for word in unpaired if was_recognised(word, [item])), None):
            unpaired.remove(twin)
            kept += _outside(twin if _is_covered(item, kept) else replace(item, text=twin.text, place=twin.place), kept)
        elif not _is_covered(item, kept):
            stands = item in landmarks and all(word.place != item.place for word in (*kept, *unpaired))
            kept += _outside(item if stands else replace(item, place=None), kept)
    return kept


def _with_the_rest(words: Sequence[Spoken], aligned: Sequence[Spoken]) -> list[Spoken]:
    """Speech that no word has taken is still speech. Where it was a word that was turned down, it is unclear."""
    kept = list(words)
    for item in aligned:
        is_speech = item.is_filler or item.text == UNCLEAR or item.duration >= _SHORTEST_UNCLEAR_SECONDS
        if is_speech and not _is_covered(item, kept):
            unwritten = item if item.place is None else replace(item, text=UNCLEAR, punctuation="", place=None)
            kept += _outside(unwritten, kept)
    return kept


def _is_covered(item: Spoken, others: Sequence[Spoken]) -> bool:
    return sum(overlap_seconds(item, other) for other in others) >= _MOSTLY_COVERED * item.duration


def _outside(item: Spoken, others: Sequence[Spoken]) -> list[Spoken]:
    """The item, cut down to the longest stretch that none of the others takes. Empty if no vowel is left."""
    edges = [
        (item.start, item.start),
        *sorted((each.start, each.end) for each in others if overlap_seconds(item, each) > 0),
        (item.end, item.end),
    ]
    start, end = max(((one[1], other[0]) for one, other in pairwise(edges)), key=lambda gap: gap[1] - gap[0])
    phones = tuple(
        replace(phone, start=max(phone.start, start), end=min(phone.end, end))
        for phone in item.phones
        if overlap_seconds(phone, Span(start, end)) > 1e-6
    )
    if not any(is_vowel(phone.symbol) for phone in phones):
        return []
    return [replace(item, start=phones[0].start, end=phones[-1].end, phones=phones)]


def _in_order(spoken: Sequence[Spoken]) -> list[Spoken]:
    """Each place of the text is taken once and in order: by its last saying, if a reader started again."""
    ordered: list[Spoken] = []
    for item in reversed(spoken):
        if ordered and item.end > ordered[-1].start + 1e-6:
            ordered += _outside(item, ordered[-1:])
        else:
            ordered.append(item)
    following = np.inf
    for row, item in enumerate(ordered):
        if item.place is not None:
            ordered[row] = item if item.place < following else replace(item, place=None)
            following = min(following, item.place)
    return ordered[::-1]


def _punctuate(spoken: Sequence[Spoken], text: Sequence[Token], recognised: Sequence[Spoken]) -> list[Spoken]:
    """The text's own marks, or the recogniser's if the text has none."""
    marks = {item.place: item.punctuation for item in recognised}
    has_marks = any(token.punctuation for token in text[:-1])
    return [
        item
        if item.place is None
        else replace(item, punctuation=text[item.place].punctuation or ("" if has_marks else marks.get(item.place, "")))
        for item in spoken
    ]


def _agreement(word: Spoken, recognised: Sequence[Spoken]) -> float:
    first = bisect_left(recognised, word.start, key=lambda item: item.end)
    nearby = recognised[max(first - 1, 0) : first + _CONTEXT_WORDS]
    return 1.0 if was_recognised(word, nearby) else phone_agreement(word, nearby)
