"""Finding the test-taker's answer in a recording.

Whatever is not the answer is muted, and the recording is measured again. The rest is then heard exactly as it would be
alone. A recording that holds nothing else is measured once.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.recognition import Measuring
from prosody_core.analysis.screening.speed import plays_too_slowly
from prosody_core.analysis.spans import without
from prosody_core.analysis.speakers.background import find_background_talk, without_unsure_words
from prosody_core.analysis.speakers.language import find_other_languages
from prosody_core.analysis.speakers.turns import find_other_voices
from prosody_core.analysis.task.prompt import find_prompt
from prosody_core.analysis.types import Contour, Ignored
from prosody_core.audio.recording import Recording
from prosody_core.task import FREE_TASK, Task


def measure_answer(recording: Recording, task: Task | None = FREE_TASK) -> Acoustics:
    """With no task at all the recording is not an answer, and all of its speech is kept, whoever speaks."""
    # On more threads sums would be ordered differently, and the other workers would lose their cores.
    with _thread_pools().limit(limits=1):
        ignored = [Ignored(start, end, "lost_audio") for start, end in recording.gaps]
        if task and task.answer_starts_at:
            ignored = _add(ignored, [Ignored(0, task.answer_starts_at, "before_answer")], recording)
        measuring = Measuring(recording, ignored)
        if task is None:
            return measuring.with_words
        if plays_too_slowly(recording, measuring.before_words):
            return replace(measuring.with_words, wrong_speed=True)
        unmuted, first_gain = measuring.before_words.intensity, measuring.before_words.gain
        had_copies = bool(measuring.before_words.copies)
        # Language comes before turns. A turn stops the clock, and another language must not hide a pause.
        finders: list[Callable[[Measuring], list[Ignored]]] = [
            lambda latest: find_prompt(latest.with_words, task) if task.prompt or task.passage else [],
            lambda latest: find_background_talk(latest.before_words),
            lambda latest: find_other_languages(latest.with_words),
            lambda latest: find_other_languages(latest.with_words),  # Muting one stretch can lay bare the rest of it.
            lambda latest: find_other_voices(latest.with_words),
            lambda latest: find_other_voices(latest.with_words) if had_copies else [],  # A copy may now be the first.
        ]
        for find in finders:
            if found := find(measuring):
                ignored = _add(ignored, found, recording)
                del measuring  # A long recording's frames should not be in memory twice.
                measuring = Measuring(recording, ignored)
        acoustics = measuring.with_words
        lift = np.float32(20 * np.log10(acoustics.gain / first_gain))
        return replace(without_unsure_words(acoustics), unmuted_intensity=Contour(unmuted.values + lift))


def _add(ignored: Sequence[Ignored], found: Sequence[Ignored], recording: Recording) -> list[Ignored]:
    """In order and apart. Where two overlap the earlier finding stands, unless it is only background talk."""
    talk, rest = ([each for each in ignored if (each.kind == "background_talk") == wanted] for wanted in (True, False))
    for each in found:
        parts = without(replace(each, end=min(each.end, recording.duration)), rest)
        if each.kind == "background_talk":
            talk = _in_order([*talk, *(piece for part in parts for piece in without(part, talk))])
        else:
            rest = _in_order([*rest, *parts])
    return _in_order([*rest, *(part for each in talk for part in without(each, rest))])


def _in_order(spans: Sequence[Ignored]) -> list[Ignored]:
    return sorted(spans, key=lambda span: span.start)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
