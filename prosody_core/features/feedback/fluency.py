"""Remarks on pauses, hesitations and pace."""

from collections.abc import Iterator

from prosody_core.analysis.types import UNCLEAR, Analysis, Pause, Span
from prosody_core.features.feedback.remarks import (
    Feedback,
    Kind,
    can_quote,
    clock,
    full_stretches,
    longest_first,
    quoted,
    starting_in,
    syllable_count,
    times,
)

PAUSE_INSIDE = Kind("pause_inside_phrase", "fluency", "Finish each phrase before you pause.")
LONG_SILENCE = Kind("long_silence", "fluency", "Move on to your next point without a long silence.")
OTHER_LANGUAGE = Kind("other_language", "fluency", "Stay in English, even when you cannot find a word.")
FILLERS = Kind("many_fillers", "fluency", 'Pause briefly in silence instead of saying "um".')
REPEATS = Kind("many_repeats", "fluency", "Carry on instead of starting your words again.")
RUSHED = Kind("rushed", "fluency", "Slow down a little, so that the listener can follow.")
SLOW = Kind("slow", "fluency", "Run the words of a phrase together, at a quicker pace.")
SMOOTH = Kind("smooth_stretch", "fluency", "You can keep going for a whole stretch without hesitating.")
KINDS = (PAUSE_INSIDE, LONG_SILENCE, OTHER_LANGUAGE, FILLERS, REPEATS, RUSHED, SLOW, SMOOTH)

_PAUSE_INSIDE_SECONDS = 0.7
_SILENCE_BETWEEN_SECONDS = 2.0
_CLUSTER_SECONDS, _CLUSTER_SIZE = 10.0, 3
_SLOW_RATE, _RUSHED_RATE = 2.3, 7.0  # Syllables a second. Conversation runs at about 4 to 6.


def faults(analysis: Analysis) -> list[Iterator[Feedback]]:
    return [
        _other_languages(analysis),
        _pauses_inside_phrases(analysis),
        _clusters(analysis, "filled_pause", FILLERS, 'fillers such as "um"', "A short silent pause is clearer."),
        _long_silences(analysis),
        _pace(analysis),
        _clusters(analysis, "repeat", REPEATS, "repeats", "Carry on instead of starting the words again."),
    ]


def praise(analysis: Analysis) -> Iterator[Feedback]:
    for chunk in full_stretches(analysis, analysis.chunks):
        hesitates = _has_disfluency(analysis, chunk) or any(
            pause.within_phrase for pause in starting_in(analysis.pauses, chunk)
        )
        steady = _SLOW_RATE + 1 <= syllable_count(analysis, chunk) / chunk.duration <= _RUSHED_RATE
        words = [word.text for word in starting_in(analysis.words, chunk)]
        if steady and not hesitates and UNCLEAR not in words:
            yield SMOOTH.at(chunk, f"Smooth {times(chunk)}: {len(words)} words with no hesitation.")


def _other_languages(analysis: Analysis) -> Iterator[Feedback]:
    for stretch in longest_first(each for each in analysis.ignored if each.kind == "other_language")[:1]:
        message = f"The speech {times(stretch)} did not sound like English, so it counts as a pause."
        yield OTHER_LANGUAGE.at(stretch, message)


def _silent_pauses(analysis: Analysis) -> list[Pause]:
    """Longest first. Another language, or the prompt read out, counts as a pause but cannot be called a silence."""
    spoken = [each for each in analysis.ignored if each.kind == "other_language" or each.fills_pause]
    return longest_first(
        pause
        for pause in analysis.pauses
        if not any(each.start < pause.end and pause.start < each.end for each in spoken)
    )


def _pauses_inside_phrases(analysis: Analysis) -> Iterator[Feedback]:
    for pause in _silent_pauses(analysis):
        if pause.within_phrase and pause.duration >= _PAUSE_INSIDE_SECONDS:
            before = starting_in(analysis.words, Span(0, pause.start))[-1:]
            place = f", after {quoted(before)}" if before and can_quote(before[0]) else ""
            yield PAUSE_INSIDE.at(
                pause,
                f"A {pause.duration:.1f} s pause inside a phrase at {clock(pause.start)}{place}. "
                "Try to finish the phrase before you pause.",
            )


def _long_silences(analysis: Analysis) -> Iterator[Feedback]:
    for pause in _silent_pauses(analysis):
        if not pause.within_phrase and pause.duration >= _SILENCE_BETWEEN_SECONDS:
            message = f"A {pause.duration:.1f} s silence at {clock(pause.start)}. Try to move on to your next point."
            yield LONG_SILENCE.at(pause, message)


def _clusters(analysis: Analysis, disfluency: str, kind: Kind, things: str, advice: str) -> Iterator[Feedback]:
    events = sorted((each for each in analysis.disfluencies if each.kind == disfluency), key=lambda each: each.start)
    windows = (starting_in(events, Span(event.start, event.start + _CLUSTER_SECONDS)) for event in events)
    densest = max(windows, key=len, default=())
    if len(densest) >= _CLUSTER_SIZE:
        span = Span(densest[0].start, densest[-1].end)
        yield kind.at(span, f"{len(densest)} {things} {times(span)}. {advice}")


def _pace(analysis: Analysis) -> Iterator[Feedback]:
    for run in full_stretches(analysis, analysis.runs()):
        rate = syllable_count(analysis, run) / run.duration
        pace = f"{times(run)}, at {rate:.1f} syllables a second"
        if rate > _RUSHED_RATE:
            yield RUSHED.at(run, f"Very fast {pace}. Give the listener time to follow.")
            return
        if rate < _SLOW_RATE and not _has_disfluency(analysis, run):
            yield SLOW.at(run, f"Slow {pace}. Try to run the words of a phrase together.")
            return


def _has_disfluency(analysis: Analysis, stretch: Span) -> bool:
    return any(stretch.start <= event.start < stretch.end for event in analysis.disfluencies)
