"""Arithmetic on stretches of time. A sequence of spans is in order, and its spans do not overlap."""

from collections.abc import Iterable, Sequence

import numpy as np

from prosody_core.analysis.types import Span, Word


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


def find_runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The start and end index of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def copied_stretches(words: Sequence[Word], copies: Sequence[Span]) -> list[Span]:
    """Each word inside a copy, with the pause that leads up to it. Empty if every word is copied."""
    copied = are_inside(middles(words), copies)
    if copied.all():
        return []
    return [Span(words[index - 1].end if index else 0, words[index].end) for index in np.flatnonzero(copied).tolist()]
