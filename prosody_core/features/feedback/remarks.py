"""A remark, and what every kind of remark needs: times, stretches of speech, and words that may be quoted."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from prosody_core.analysis.types import Analysis, Span, Word
from prosody_core.text.dictionary import look_up

FEWEST_SYLLABLES = 12
"""A shorter stretch is too short to judge."""

_SURE_CONFIDENCE = 0.5
_SHORT_WORDS = re.compile("a[mnst]?|i[fnst]?|b[ey]|[dgnst]o|h[ei]|m[ey]|o[fnr]|u[ps]|we")
"""The dictionary also lists letters and fragments such as "th", which the recogniser writes for broken speech."""


@dataclass(frozen=True)
class Feedback(Span):
    code: str
    subscore: str
    message: str


@dataclass(frozen=True)
class Kind:
    code: str
    subscore: str
    summary: str
    """What the summary says when this is the thing to practise, or the strength."""

    def at(self, span: Span, message: str) -> Feedback:
        return Feedback(span.start, span.end, self.code, self.subscore, message)


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))


def times(span: Span) -> str:
    return f"from {clock(span.start)} to {clock(round(span.end))}"


def is_real_word(word: Word) -> bool:
    spelled_as_one = re.search("[aeiouy]", word.text) if len(word.text) > 2 else _SHORT_WORDS.fullmatch(word.text)
    return bool(spelled_as_one and look_up(word.text))


def can_quote(word: Word) -> bool:
    """A real word, which the sound bears out."""
    return (word.confidence is None or word.confidence >= _SURE_CONFIDENCE) and is_real_word(word)


def quoted(words: Iterable[Word]) -> str:
    texts = ("I" + word.text[1:] if word.text.partition("'")[0] == "i" else word.text for word in words)
    return " and ".join(f'"{text}"' for text in dict.fromkeys(texts))


def starting_in[S: Span](spans: Sequence[S], stretch: Span) -> Sequence[S]:
    first, stop = (bisect_left(spans, time, key=lambda span: span.start) for time in (stretch.start, stretch.end))
    return spans[first:stop]


def longest_first[S: Span](spans: Iterable[S]) -> list[S]:
    return sorted(spans, key=lambda span: -span.duration)


def syllable_count(analysis: Analysis, stretch: Span) -> int:
    return len(starting_in(analysis.syllables, stretch))


def full_stretches(analysis: Analysis, stretches: Iterable[Span]) -> list[Span]:
    """Those long enough to judge, longest first."""
    return [span for span in longest_first(stretches) if syllable_count(analysis, span) >= FEWEST_SYLLABLES]
