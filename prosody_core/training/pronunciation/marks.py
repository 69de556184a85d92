"""The raters' marks for words and phones, and how they carry over to any alignment of the same sound."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from prosody_core.analysis.spans import middles
from prosody_core.analysis.types import UNCLEAR, Analysis, Span
from prosody_core.ratings.tables import read_table

RATERS = 5
_PHONE_MARK_TO_ACCURACY = 5
"""Phones were marked from 0 to 2."""


@dataclass(frozen=True)
class RatedWord:
    text: str
    accuracy: float
    wrong_stress_votes: int
    phones: tuple[str, ...]
    phone_accuracies: tuple[float, ...]
    """From 0 to 10. Empty where the corpus has none."""


@dataclass(frozen=True, eq=False)
class Marks:
    """One entry for each phone of an analysis; NaN where nobody marked it."""

    phone: np.ndarray
    word: np.ndarray
    wrong_stress: np.ndarray
    """The share of the raters who heard its word's stress as wrong."""


def read_rated_words(folder: Path) -> dict[Path, list[RatedWord]]:
    """The words of each clip of speechocean762."""
    words = defaultdict(list)
    for row in read_table(folder / "words.csv", required=["file", "word", "phones", "accuracy"]).rows:
        words[folder / row.required("file")].append(
            RatedWord(
                row.required("word").lower(),
                float(row.required("accuracy")),
                int(row.required("stress_wrong_votes")),
                tuple(row.required("phones").split()),
                tuple(_PHONE_MARK_TO_ACCURACY * float(mark) for mark in row.text("phone_accuracy").split()),
            )
        )
    return words


def pair_up(ours: Sequence[str], theirs: Sequence[str], *, replaced: bool = False) -> list[tuple[int, int]]:
    """The indices of equal items and, if `replaced`, also of unequal items that take each other's place."""
    return [
        pair
        for kind, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, False).get_opcodes()
        if kind == "equal" or (replaced and end - start == their_end - their_start)
        for pair in zip(range(start, end), range(their_start, their_end), strict=True)
    ]


def marks_by_text(analysis: Analysis, rated: Sequence[RatedWord]) -> Marks:
    """For an analysis of the rated text. A word that was said twice is marked once."""
    marks = Marks(*np.full((3, len(analysis.phones)), np.nan))
    owners = np.array([phone.word for phone in analysis.phones])
    for index, rated_index in pair_up([word.text for word in analysis.words], [word.text for word in rated]):
        word, rows = rated[rated_index], np.flatnonzero(owners == index)
        marks.word[rows], marks.wrong_stress[rows] = word.accuracy, word.wrong_stress_votes / RATERS
        if word.phone_accuracies:
            ours = [analysis.phones[row].symbol.rstrip("012") for row in rows]
            for place, theirs in pair_up(ours, [phone.rstrip("012") for phone in word.phones], replaced=True):
                marks.phone[rows[place]] = word.phone_accuracies[theirs]
    return marks


def native_marks(analysis: Analysis) -> Marks:
    """Natives are taken to say every word well."""
    known = np.array([np.nan if analysis.words[phone.word].text == UNCLEAR else 1.0 for phone in analysis.phones])
    return Marks(10 * known, 10 * known, 0 * known)


def marks_by_time(analysis: Analysis, marked: Analysis, marks: Marks) -> Marks:
    """For other words aligned to the same sound: each phone takes the marks of what was said at its middle."""
    rows = phones_at(middles(analysis.phones), marked.phones)
    phone, word, wrong_stress = (
        np.append(each, np.nan)[rows] for each in (marks.phone, marks.word, marks.wrong_stress)
    )
    texts = np.array([marked.words[each.word].text for each in marked.phones])[rows]
    same_word = texts == [analysis.words[each.word].text for each in analysis.phones]
    return Marks(phone, word, np.where(same_word, wrong_stress, np.nan))


def phones_at(times: Sequence[float], phones: Sequence[Span]) -> np.ndarray:
    """The index of the phone at each time, or -1."""
    rows = np.searchsorted([phone.start for phone in phones], times, "right") - 1
    return np.where(np.array([phone.end for phone in phones])[rows] >= times, rows, -1)
