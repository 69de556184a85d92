"""Where a reading differs from its passage."""

import math
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from prosody_core.analysis.spans import total_seconds
from prosody_core.analysis.types import Miscue, Span
from prosody_core.analysis.words.following import Reading
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.text.transcript import Token

_RESTART_WORDS = 20
"""How far back a reader may go and start again."""
_FALSE_START_WORDS = 3
"""How far ahead they may have got before they did."""
_NEAR_GAP_SECONDS = 0.5
_WORDS_CUT_BY_GAP = 3
_WORDS_PER_SECOND = 4
_SURE_INSERTION = 0.45
"""An extra word that fits its sound less well than this is more often a piece of its mispronounced neighbour."""


def find_miscues(reading: Reading, lost: Sequence[Span] = ()) -> tuple[Miscue, ...]:
    """Fillers, stumbles and restarts are no miscues: they count against fluency.

    Nor are the few words that could have been said in a stretch that the file `lost`.
    """
    miscues: list[Miscue] = []
    next_starts = [*(word.start for word in reading.found), math.inf]
    for (missing, extra, time), until in zip(differences(reading), next_starts, strict=True):
        gaps = [gap for gap in lost if time - _NEAR_GAP_SECONDS < gap.end and gap.start < until + _NEAR_GAP_SECONDS]
        if not gaps or len(missing) > _WORDS_CUT_BY_GAP + total_seconds(gaps) * _WORDS_PER_SECOND:
            expected = reading.text[missing.start : missing.stop]
            miscues += _compare(expected, _without_restarts(extra, missing, reading.text), time)
    return tuple(miscues)


def differences(reading: Reading) -> Iterator[tuple[range, list[Spoken], float]]:
    """Before each word that was read, and at the end: the places that were passed over, the other words that were said,
    and when the last word was finished."""
    words = [item for item in reading.spoken if not item.is_filler]
    extra: list[Spoken] = []
    expected, time = 0, words[0].start if words else 0.0
    for word in words:
        if word.place is None:
            extra.append(word)
        else:
            yield range(expected, word.place), extra, time
            extra, expected, time = [], word.place + 1, word.end
    yield range(expected, len(reading.text)), extra, time


def _without_restarts(extra: list[Spoken], missing: range, text: Sequence[Token]) -> list[Spoken]:
    """Words that are surplus, and that repeat or begin words of the passage nearby."""
    if len(extra) <= len(missing):
        return extra
    nearby = [token.text for token in text[max(missing.start - _RESTART_WORDS, 0) : missing.stop + _RESTART_WORDS]]
    adjacent = [token.text for token in text[max(missing.start - 1, 0) : missing.stop + _FALSE_START_WORDS]]
    matcher = SequenceMatcher(None, [word.text for word in extra], nearby, autojunk=False)
    again = {first + step for first, _, size in matcher.get_matching_blocks() if size > 1 for step in range(size)}
    return [
        word
        for row, word in enumerate(extra)
        if row not in again and not any(each.startswith(word.text) for each in adjacent)
    ]


def _compare(expected: Sequence[Token], said: Sequence[Spoken], time: float) -> Iterator[Miscue]:
    """Words are paired from the start or from the end, whichever way they are more alike."""
    pairs = min(len(expected), len(said))
    ends = ((0, 0), (len(expected) - pairs, len(said) - pairs))
    skipped, surplus = max(ends, key=lambda at: _likeness(expected[at[0] :], said[at[1] :]))
    yield from _omissions(expected[:skipped], time)
    yield from _insertions(said[:surplus])
    for token, word in zip(expected[skipped:], said[surplus:], strict=False):
        time = word.end
        yield Miscue(word.start, word.end, "substitution", token.text, word.text)
    yield from _insertions(said[surplus + pairs :])
    yield from _omissions(expected[skipped + pairs :], time)


def _likeness(expected: Sequence[Token], said: Sequence[Spoken]) -> float:
    return sum(
        SequenceMatcher(None, token.text, word.text).ratio() for token, word in zip(expected, said, strict=False)
    )


def _omissions(tokens: Sequence[Token], time: float) -> Iterator[Miscue]:
    return (Miscue(time, time, "omission", token.text, None) for token in tokens)


def _insertions(words: Sequence[Spoken]) -> Iterator[Miscue]:
    sure = (word for word in words if (word.confidence or 0) >= _SURE_INSERTION)
    return (Miscue(word.start, word.end, "insertion", None, word.text) for word in sure)
