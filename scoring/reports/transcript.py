"""An answer's words, pauses and miscues as one line of pieces, each of which can be played."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SENTENCE_ENDS, UNCLEAR, Analysis, Word
from prosody_core.features.feedback.pronunciation import is_surely_wrong
from scoring.reports.wording import NOT_COUNTED

LONG_BETWEEN_PHRASES_SECONDS = 1.5
"""A shorter pause where a phrase ends is ordinary speech, and is not marked."""
CONTEXT_SECONDS = 0.8
"""Played on each side of a pause or a missing word, which alone would be silence."""

KINDS = {
    "sound": "hard to recognise",
    "misread": "differs from the text",
    "missing": "left out",
    "pause": "a long pause or a hesitation",
    "aside": "not counted",
}
"""Each kind of mark, and what the key says of it."""


@dataclass(frozen=True)
class Piece:
    text: str
    start: float
    end: float
    kind: str = ""
    """One of `KINDS`, or empty for an unmarked word."""
    note: str = ""
    punctuation: str = ""
    is_gap: bool = False
    """Nothing that counts was said here."""

    @property
    def played(self) -> tuple[float, float]:
        margin = CONTEXT_SECONDS if self.kind in ("pause", "missing") else 0
        return max(self.start - margin, 0), self.end + margin


def pieces_of(analysis: Analysis) -> list[Piece]:
    return sorted((*_gaps(analysis), *_words(analysis)), key=lambda piece: (piece.start, piece.end))


def _words(analysis: Analysis) -> Iterator[Piece]:
    said = (miscue for miscue in analysis.miscues or () if miscue.kind != "omission")
    misread = sorted(said, key=lambda miscue: miscue.end)
    starts_sentence, names = True, _names_in(analysis.transcript)
    for word in analysis.words:
        piece = _word(word, capital=starts_sentence or word.text in names)
        middle = (word.start + word.end) / 2
        index = bisect_left(misread, middle, key=lambda miscue: miscue.end)
        if index < len(misread) and (miscue := misread[index]).start <= middle:
            note = f"the text has “{miscue.expected}”" if miscue.expected else "not in the text"
            piece = replace(piece, kind="misread", note=note)
        yield piece
        starts_sentence = word.punctuation in SENTENCE_ENDS


def _names_in(transcript: str) -> set[str]:
    """The words, in lower case, that the transcript only ever writes with a capital."""
    written = set(re.findall(r"[\w']+", transcript))
    return {word.lower() for word in written} - written


def _word(word: Word, *, capital: bool) -> Piece:
    kind = "sound" if is_surely_wrong(word) or word.text == UNCLEAR else ""
    text = _written(word.text, capital=capital)
    return Piece(text, word.start, word.end, kind, KINDS.get(kind, ""), word.punctuation)


def _written(text: str, *, capital: bool = False) -> str:
    return text[:1].upper() + text[1:] if capital or text.partition("'")[0] == "i" else text


def _gaps(analysis: Analysis) -> Iterator[Piece]:
    for pause in analysis.pauses:
        if pause.duration >= (LONG_PAUSE_SECONDS if pause.within_phrase else LONG_BETWEEN_PHRASES_SECONDS):
            note = "a pause inside a phrase" if pause.within_phrase else "a long pause"
            yield Piece(f"{pause.duration:.1f} s", pause.start, pause.end, "pause", note, is_gap=True)
    for filler in analysis.disfluencies:
        if filler.kind == "filled_pause":
            yield Piece("um", filler.start, filler.end, "pause", "a hesitation", is_gap=True)
    for miscue in analysis.miscues or ():
        if miscue.kind == "omission":
            text = _written(miscue.expected or "")
            yield Piece(text, miscue.start, miscue.end, "missing", KINDS["missing"], is_gap=True)
    for stretch in analysis.ignored:
        if name := NOT_COUNTED.get(stretch.kind):
            yield Piece(name, stretch.start, stretch.end, "aside", KINDS["aside"], is_gap=True)
