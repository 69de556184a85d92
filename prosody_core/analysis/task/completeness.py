"""How much of the task was done, from 0 to 1."""

from prosody_core.analysis.spans import merge_spans, total_seconds, uncounted_stretches, without
from prosody_core.analysis.task.miscues import differences
from prosody_core.analysis.types import Analysis, Span
from prosody_core.analysis.words.following import Reading

_LONGEST_THOUGHT_SECONDS = 3.0
"""A pause counts as part of the answer for this long. Fluency already pays for it."""
_FULL_SHARE_OF_EXPECTED = 0.8
_FREE_QUIET_SECONDS = 10.0
_FULL_SHARE_OF_RECORDING = 0.55
_ASIDE_WORDS = 8


def share_of_time_filled(analysis: Analysis, expected_seconds: float | None) -> float:
    """Against the expected length or, without one, against the time that the recording leaves for the answer."""
    speech = analysis.speech
    if speech is None:
        return 0.0
    idle = (Span(pause.start + _LONGEST_THOUGHT_SECONDS, pause.end) for pause in analysis.pauses)
    left_out = merge_spans([*uncounted_stretches(analysis), *(span for span in idle if span.duration > 0)])
    filled = total_seconds(without(speech, left_out))
    if expected_seconds:
        return min(1.0, filled / (_FULL_SHARE_OF_EXPECTED * expected_seconds))
    # Only what comes before the answer shortens its time, or letting somebody else go on would pay.
    start = max(
        (each.end for each in analysis.ignored if each.stops_the_clock and each.start <= speech.start), default=0
    )
    lost = total_seconds(each for each in analysis.ignored if each.kind == "lost_audio" and each.start >= start)
    available = analysis.duration - start - lost
    needed = min(_FULL_SHARE_OF_RECORDING * available, available - _FREE_QUIET_SECONDS)
    return 1.0 if filled >= needed else filled / needed


def find_asides(reading: Reading) -> tuple[Span, ...]:
    """Long runs of words that are not in the passage. A rehearsed speech must not make up for a poor reading."""
    extras = (extra for missing, extra, _ in differences(reading) if len(extra) >= 2 * len(missing) + _ASIDE_WORDS)
    return tuple(Span(extra[0].start, extra[-1].end) for extra in extras)
