"""Silences and repeats among the timed words."""

from collections.abc import Sequence
from itertools import pairwise

from prosody_core.analysis.spans import without
from prosody_core.analysis.types import SENTENCE_ENDS, SILENCE_SECONDS, UNCLEAR, Disfluency, Pause, Span
from prosody_core.analysis.words.spoken import Spoken


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEEDS_MORE = _words(
    "a an the my your our their its of to for with at from into and but or because if i we they he she am i'm it's very"
)
_OPENS_CLAUSE = _words("and but or so because when while if which who where although though then")
_LONGEST_REPEAT_WORDS = 4
_SAID_TWICE_ON_PURPOSE = _words(
    "very really so no yes yeah bye many much had that ha long far zero oh one two three four five six seven eight nine"
)


def ends_phrase(word: Spoken, following: Spoken | None) -> bool:
    """Whether the wording allows a break after `word`."""
    if following is None:
        return True
    if word.text in _NEEDS_MORE:
        return word.punctuation == "?"
    if word.punctuation in SENTENCE_ENDS or following.text in _OPENS_CLAUSE:
        return True
    return word.punctuation not in ("", "…", "—") and word.text != following.text


def find_pauses(spoken: Sequence[Spoken], stopped: Sequence[Span] = ()) -> tuple[Pause, ...]:
    """No pause holds any of the time in which the clock was `stopped`."""
    words = [item for item in spoken if not item.is_filler]
    pauses = []
    said = 0
    for item, after in zip(spoken, [*spoken[1:], None], strict=False):
        said += not item.is_filler
        pauses += [Pause(one.end, other.start, within_phrase=True) for one, other in pairwise(item.phones)]
        if after is not None:
            is_break = said == 0 or ends_phrase(words[said - 1], words[said] if said < len(words) else None)
            pauses.append(Pause(item.end, after.start, within_phrase=not is_break))
    parts = (part for pause in pauses for part in without(pause, stopped))
    return tuple(pause for pause in parts if round(pause.duration, 6) > SILENCE_SECONDS)


def find_disfluencies(spoken: Sequence[Spoken]) -> tuple[Disfluency, ...]:
    found = [Disfluency(item.start, item.end, "filled_pause") for item in spoken if item.is_filler]
    words = [item for item in spoken if not item.is_filler]
    index = 0
    while index < len(words):
        length = next(
            (length for length in range(1, _LONGEST_REPEAT_WORDS + 1) if _is_repeated(words, index, length)), 0
        )
        if length:
            found.append(Disfluency(words[index].start, words[index + length - 1].end, "repeat"))
        index += length or 1
    return tuple(sorted(found, key=lambda disfluency: disfluency.start))


def _is_repeated(words: Sequence[Spoken], start: int, length: int) -> bool:
    first, second = ([word.text for word in words[at : at + length]] for at in (start, start + length))
    return first == second and UNCLEAR not in first and not _SAID_TWICE_ON_PURPOSE.issuperset(first)
