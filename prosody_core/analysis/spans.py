"""Arithmetic on stretches of time. A sequence of spans is in order, and its spans do not overlap."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from prosody_core.analysis.types import Analysis, Span

_WIDENING_SECONDS = 0.2


def are_inside(times: Sequence[float] | np.ndarray, spans: Sequence[Span]) -> np.ndarray:
    """True where a time, in seconds, lies inside one of the spans."""
    return np.asarray(np.searchsorted(np.ravel([(span.start, span.end) for span in spans]), times) % 2 == 1)


def middles(spans: Iterable[Span]) -> list[float]:
    return [(span.start + span.end) / 2 for span in spans]


def total_seconds(spans: Iterable[Span]) -> float:
    return sum(span.duration for span in spans)


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """The same time, from spans in any order that may overlap."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return tuple(merged)


def without[S: Span](span: S, holes: Iterable[Span]) -> list[S]:
    """The parts of a span that lie outside the holes."""
    inside = [hole for hole in holes if hole.start < span.end and span.start < hole.end]
    starts, ends = (span.start, *(hole.end for hole in inside)), (*(hole.start for hole in inside), span.end)
    return [replace(span, start=start, end=end) for start, end in zip(starts, ends, strict=True) if end - start > 1e-6]


def widen_into_silence(span: Span, speech: Sequence[Span]) -> Span:
    """A little wider, to take in faint onsets and echoes, but never past the middle of the gap to other speech."""
    before = max((each.end for each in speech if each.end <= span.start + 1e-6), default=-np.inf)
    after = min((each.start for each in speech if each.start >= span.end - 1e-6), default=np.inf)
    start, end = (
        max(span.start - _WIDENING_SECONDS, (before + span.start) / 2, 0),
        min(span.end + _WIDENING_SECONDS, (span.end + after) / 2),
    )
    return Span(round(float(start), 2), round(float(end), 2))


def find_runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The start and end index of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def uncounted_stretches(analysis: Analysis) -> tuple[Span, ...]:
    """What the features leave out: each word of a copy or an aside with the pause that leads up to it, unless that is
    every word, and whatever stops the clock."""
    words = analysis.words
    left_out = are_inside(middles(words), merge_spans([*analysis.copies, *analysis.asides]))
    rows = [] if left_out.all() else np.flatnonzero(left_out).tolist()
    stretches = [Span(words[row - 1].end if row else 0, words[row].end) for row in rows]
    return merge_spans([*stretches, *(each for each in analysis.ignored if each.stops_the_clock)])
