"""Finding the task's own words in the recording: the question, or a passage played before it is repeated."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.spans import are_inside, merge_spans, middles, widen_into_silence
from prosody_core.analysis.speakers.turns import voice_contrast
from prosody_core.analysis.types import SENTENCE_ENDS, SILENCE_SECONDS, Ignored, Span
from prosody_core.analysis.words.following import Reading, follow, words_of
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.task import Task
from prosody_core.text.transcript import Token

_MOST_SAYINGS = 20
_STRAY_WORDS = 2
"""How many other words in a row may lie inside one saying of the prompt."""
_OF_SENTENCE, _OF_STRETCH = 0.7, 0.7
"""A saying holds this much of one of the prompt's sentences, and this much of it is the prompt's words."""
_FEWEST_WORDS = 3

_PLAYED_SHARE = 0.8
_REPEATED_SHARE = 0.3
_OTHER_VOICE_CONTRAST = 0.6
"""Lower than for any two turns, as the wording already suggests that a passage was played and then repeated."""


def find_prompt(acoustics: Acoustics, task: Task) -> list[Ignored]:
    """Each saying of the prompt, by anybody, and a saying of the passage that the test-taker then repeats."""
    passage = words_of(task.passage or "")
    spans = list(_sayings(acoustics, _apart_from(words_of(task.prompt or ""), passage)))
    if passage:
        spans += _played_passage(acoustics, _outside(acoustics.spoken, spans), passage)
    rest = _outside(acoustics.spoken, spans)
    widened = merge_spans(widen_into_silence(span, rest) for span in spans)
    return [Ignored(span.start, span.end, "prompt", _fills_pause(span, rest, acoustics)) for span in widened]


def _fills_pause(span: Span, answer: Sequence[Spoken], acoustics: Acoustics) -> bool:
    """An examiner who repeats the question stops the clock. Reading it aloud while one thinks must not."""
    if acoustics.speakers is None or not (answer and answer[0].start < span.start < answer[-1].start):
        return False
    frames = (
        are_inside(acoustics.frames.times, spans) & acoustics.speakers.is_foreground for spans in ([span], answer)
    )
    own, others = map(np.flatnonzero, frames)
    return not (len(own) and len(others)) or voice_contrast(acoustics.speakers, own, others) <= 1


def _apart_from(prompt: Sequence[Token], passage: Sequence[Token]) -> list[Token]:
    """A prompt such as "Repeat: ..." holds the passage, and saying that is the answer."""
    matcher = SequenceMatcher(None, [token.text for token in prompt], [token.text for token in passage], autojunk=False)
    shared = matcher.find_longest_match()
    is_quoted = shared.size >= min(len(passage), _FEWEST_WORDS)
    return [*prompt[: shared.a], *prompt[shared.a + shared.size :]] if is_quoted else list(prompt)


def _sayings(acoustics: Acoustics, prompt: Sequence[Token]) -> Iterator[Span]:
    spoken = acoustics.spoken
    for _ in range(_MOST_SAYINGS if prompt else 0):
        spans = list(_stretches_of_prompt(follow(prompt, spoken, acoustics)))
        if not spans:
            return
        yield from spans
        spoken = _outside(spoken, spans)


def _stretches_of_prompt(reading: Reading) -> Iterator[Span]:
    """An answer may open with the question's words ("What I like to do is..."), so a saying must end at a break."""
    words = [item for item in reading.spoken if not item.is_filler]
    sentences = np.cumsum([0, *(token.punctuation in SENTENCE_ENDS for token in reading.text[:-1])])
    lengths = np.bincount(sentences)
    rows = np.flatnonzero([word.place is not None for word in words])
    for group in np.split(rows, np.flatnonzero(np.diff(rows) > _STRAY_WORDS + 1) + 1):
        ends = [row for row in group.tolist() if row + 1 == len(words) or _has_break(words[row], words[row + 1])]
        group = group[group <= max(ends, default=-1)]
        places = np.array([words[row].place for row in group], int)
        counts = np.bincount(sentences[places], minlength=len(lengths))
        is_whole = (counts >= _OF_SENTENCE * lengths).any() and len(group) >= min(_FEWEST_WORDS, len(reading.text))
        if is_whole and len(group) >= _OF_STRETCH * (group[-1] - group[0] + 1):
            yield Span(words[group[0]].start, words[group[-1]].end)


def _has_break(word: Spoken, following: Spoken) -> bool:
    return following.start - word.end > SILENCE_SECONDS


def _played_passage(acoustics: Acoustics, spoken: Sequence[Spoken], passage: Sequence[Token]) -> list[Span]:
    """The last saying is the answer if it is whole, or in another voice. Otherwise it is a reader's restart."""
    if len(spoken) < (_PLAYED_SHARE + _REPEATED_SHARE) * len(passage) or acoustics.speakers is None:
        return []
    # The pause between the two sayings is one of the longest.
    cuts = sorted(range(1, len(spoken)), key=lambda row: spoken[row - 1].end - spoken[row].start)[:_FEWEST_WORDS]
    for cut in cuts:
        parts = spoken[:cut], spoken[cut:]
        if len(parts[0]) < _PLAYED_SHARE * len(passage) or not _has_break(spoken[cut - 1], spoken[cut]):
            continue
        played, repeated = (follow(passage, part, acoustics).share_of_text for part in parts)
        if played >= _PLAYED_SHARE and repeated >= _REPEATED_SHARE:
            frames = [np.flatnonzero(are_inside(acoustics.frames.times, part)) for part in parts]
            if repeated >= played or voice_contrast(acoustics.speakers, *frames) > _OTHER_VOICE_CONTRAST:
                return [Span(spoken[0].start, spoken[cut - 1].end)]
    return []


def _outside(spoken: Sequence[Spoken], spans: Sequence[Span]) -> list[Spoken]:
    inside = are_inside(middles(spoken), merge_spans(spans))
    return [item for item, is_inside in zip(spoken, inside, strict=True) if not is_inside]
