"""A few plain remarks, each tied to a time in the recording. Only clear cases are raised."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TypeVar

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Analysis, Span
from prosody_core.features.observations import voiced_semitones
from prosody_core.features.summaries import npvi

MOST_REMARKS = 5

_PAUSE_INSIDE_SECONDS = 0.7
_SILENCE_BETWEEN_SECONDS = 2.0
_CLUSTER_SECONDS, _CLUSTER_SIZE = 10.0, 3
_FEWEST_SYLLABLES = 12
_SLOW_RATE, _RUSHED_RATE = 2.3, 7.0  # Syllables a second. Conversation runs at about 4 to 6.
_FLAT_SEMITONES, _FEWEST_VOICED_FRAMES = 2.0, 100
_EVEN_NPVI = 25.0  # Native English is near 55.
_MEASURABLE_VOWEL_SECONDS = 0.08
_FEWEST_RISES = 3

S = TypeVar("S", bound=Span)


@dataclass(frozen=True)
class Feedback(Span):
    code: str
    message: str


def give_feedback(analysis: Analysis) -> tuple[Feedback, ...]:
    """At most `MOST_REMARKS`, in time order. Each kind gives its clearest case before any gives a second."""
    kinds = (
        _pauses_inside_phrases(analysis),
        _long_silences(analysis),
        _clusters(analysis, "filled_pause", "many_fillers", 'fillers such as "um"', "A short silent pause is clearer."),
        _flat_pitch(analysis),
        _pace(analysis),
        _clusters(analysis, "repeat", "many_repeats", "repeats", "Carry on instead of starting the words again."),
        _rising_statements(analysis),
        _even_rhythm(analysis),
    )
    in_turn = (remark for round_ in zip_longest(*kinds) for remark in round_ if remark)
    faults = list(islice(in_turn, MOST_REMARKS - 1))
    return tuple(sorted((*faults, *_smooth_stretch(analysis, faults)), key=lambda remark: remark.start))


def _remark(span: Span, code: str, message: str) -> Feedback:
    return Feedback(span.start, span.end, code, message)


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))


def _times(span: Span) -> str:
    return f"from {_clock(span.start)} to {_clock(round(span.end))}"


def _starting_in(spans: Sequence[S], stretch: Span) -> Sequence[S]:
    first, last = (bisect_left(spans, time, key=lambda span: span.start) for time in (stretch.start, stretch.end))
    return spans[first:last]


def _longest_first(spans: Sequence[S]) -> list[S]:
    return sorted(spans, key=lambda span: -span.duration)


def _full_stretches(analysis: Analysis, stretches: Sequence[Span]) -> list[Span]:
    """Those long enough to judge, longest first."""
    return [span for span in _longest_first(stretches) if _syllable_count(analysis, span) >= _FEWEST_SYLLABLES]


def _syllable_count(analysis: Analysis, stretch: Span) -> int:
    return len(_starting_in(analysis.syllables, stretch))


def _pauses_inside_phrases(analysis: Analysis) -> Iterator[Feedback]:
    pauses = [pause for pause in analysis.pauses if pause.within_phrase and pause.duration >= _PAUSE_INSIDE_SECONDS]
    for pause in _longest_first(pauses)[:3]:
        before = _starting_in(analysis.words, Span(0, pause.start))
        place = f', after "{before[-1].text}"' if before and before[-1].text != UNCLEAR else ""
        yield _remark(
            pause,
            "pause_inside_phrase",
            f"A {pause.duration:.1f} s pause inside a phrase at {_clock(pause.start)}{place}. "
            "Try to finish the phrase before you pause.",
        )


def _long_silences(analysis: Analysis) -> Iterator[Feedback]:
    pauses = [pause for pause in analysis.pauses if not pause.within_phrase]
    for pause in _longest_first(pauses)[:2]:
        if pause.duration >= _SILENCE_BETWEEN_SECONDS:
            message = f"A {pause.duration:.1f} s silence at {_clock(pause.start)}. Try to move on to your next point."
            yield _remark(pause, "long_silence", message)


def _clusters(analysis: Analysis, kind: str, code: str, things: str, advice: str) -> Iterator[Feedback]:
    events = sorted((event for event in analysis.disfluencies if event.kind == kind), key=lambda event: event.start)
    windows = (_starting_in(events, Span(event.start, event.start + _CLUSTER_SECONDS)) for event in events)
    densest = max(windows, key=len, default=())
    if len(densest) >= _CLUSTER_SIZE:
        span = Span(densest[0].start, densest[-1].end)
        yield _remark(span, code, f"{len(densest)} {things} {_times(span)}. {advice}")


def _flat_pitch(analysis: Analysis) -> Iterator[Feedback]:
    for chunk in _full_stretches(analysis, analysis.chunks):
        pitch = voiced_semitones(analysis.pitch.between(chunk.start, chunk.end))
        if len(pitch) >= _FEWEST_VOICED_FRAMES and np.ptp(np.percentile(pitch, (5, 95))) < _FLAT_SEMITONES:
            message = f"Your pitch hardly moves {_times(chunk)}. Let it rise and fall on the important words."
            yield _remark(chunk, "flat_pitch", message)
            return


def _pace(analysis: Analysis) -> Iterator[Feedback]:
    for run in _full_stretches(analysis, analysis.runs()):
        rate = _syllable_count(analysis, run) / run.duration
        pace = f"{_times(run)}, at {rate:.1f} syllables a second"
        if rate > _RUSHED_RATE:
            yield _remark(run, "rushed", f"Very fast {pace}. Give the listener time to follow.")
            return
        if rate < _SLOW_RATE and not _has_disfluency(analysis, run):
            yield _remark(run, "slow", f"Slow {pace}. Try to run the words of a phrase together.")
            return


def _has_disfluency(analysis: Analysis, stretch: Span) -> bool:
    return any(stretch.start <= event.start < stretch.end for event in analysis.disfluencies)


def _rising_statements(analysis: Analysis) -> Iterator[Feedback]:
    ends = [last for last in analysis.syllables if last.tone and analysis.words[last.nucleus.word].punctuation == "."]
    rises = [last for last in ends if last.tone == "H-H%"]
    if len(rises) >= max(_FEWEST_RISES, len(ends) / 2):
        word = analysis.words[rises[0].nucleus.word]
        yield _remark(
            word,
            "rising_statements",
            f'{len(rises)} of {len(ends)} statements end on a high rise, as on "{word.text}" at {_clock(word.start)}. '
            "That can sound like a question; a fall sounds finished.",
        )


def _even_rhythm(analysis: Analysis) -> Iterator[Feedback]:
    for run in _full_stretches(analysis, analysis.runs()):
        vowels = np.array([syllable.nucleus.duration for syllable in _starting_in(analysis.syllables, run)])
        contrast = npvi(vowels, np.ones(len(vowels) - 1, bool))
        # In quick speech most vowels are near the shortest that the aligner allows, and only seem alike.
        if contrast is not None and contrast < _EVEN_NPVI and np.median(vowels) >= _MEASURABLE_VOWEL_SECONDS:
            message = f"Syllables are all about as long {_times(run)}. Lengthen stressed ones and shorten the rest."
            yield _remark(run, "even_rhythm", message)
            return


def _smooth_stretch(analysis: Analysis, faults: Sequence[Feedback]) -> Iterator[Feedback]:
    for chunk in _full_stretches(analysis, analysis.chunks):
        hesitates = _has_disfluency(analysis, chunk) or any(
            pause.within_phrase for pause in _starting_in(analysis.pauses, chunk)
        )
        faulted = any(fault.start < chunk.end and chunk.start < fault.end for fault in faults)
        steady = _SLOW_RATE + 1 <= _syllable_count(analysis, chunk) / chunk.duration <= _RUSHED_RATE
        words = [word.text for word in _starting_in(analysis.words, chunk)]
        if steady and not hesitates and not faulted and UNCLEAR not in words:
            yield _remark(chunk, "smooth_stretch", f"Smooth {_times(chunk)}: {len(words)} words with no hesitation.")
            return
