"""An analysis of only what counts: as if its copies, asides and other people's turns had never been."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from prosody_core.analysis.spans import are_inside, middles, uncounted_stretches
from prosody_core.analysis.types import Analysis, Pause, Span


def counted_part(analysis: Analysis) -> Analysis:
    """The uncounted stretches go, and later times close up."""
    words = analysis.words
    dropped = uncounted_stretches(analysis)
    if not dropped:
        return analysis
    last = max(analysis.duration, dropped[-1].end) + 1
    edges = np.array([-1, *(time for span in dropped for time in (span.start, span.end)), last])
    closed_up = np.r_[-1, -1 + np.cumsum(np.diff(edges) * (np.arange(len(edges) - 1) % 2 == 0))]

    def survives(times: Sequence[float] | np.ndarray) -> np.ndarray:
        return ~are_inside(times, dropped)

    # A word that holds a lost moment is kept, if it starts outside it.
    stays = survives([word.start + 1e-3 for word in words]) | survives(middles(words))
    new_index = np.cumsum(stays) - 1

    def moved[S: Span](span: S, **changes: object) -> S:
        start, end = np.interp((span.start, span.end), edges, closed_up).round(2).tolist()
        return replace(span, start=start, end=end, **changes)

    def kept[S: Span](spans: tuple[S, ...]) -> list[S]:
        return list(compress(spans, survives(middles(spans))))

    return replace(
        analysis,
        words=tuple(map(moved, compress(words, stays))),
        phones=tuple(
            moved(phone, word=int(new_index[phone.word])) for phone in kept(analysis.phones) if stays[phone.word]
        ),
        syllables=tuple(
            moved(syllable, nucleus=moved(syllable.nucleus, word=int(new_index[syllable.nucleus.word])))
            for syllable in kept(analysis.syllables)
            if stays[syllable.nucleus.word]
        ),
        pauses=_joined(map(moved, kept(analysis.pauses))),
        disfluencies=tuple(map(moved, kept(analysis.disfluencies))),
        pitch=replace(analysis.pitch, values=analysis.pitch.values[survives(analysis.pitch.times)]),
        intensity=replace(analysis.intensity, values=analysis.intensity.values[survives(analysis.intensity.times)]),
        copies=(),
        asides=(),
        ignored=(),
    )


def _joined(pauses: Iterable[Pause]) -> tuple[Pause, ...]:
    """The silences on either side of somebody else's turn are one pause."""
    joined: list[Pause] = []
    for pause in pauses:
        joined.append(replace(joined.pop(), end=pause.end) if joined and pause.start <= joined[-1].end else pause)
    return tuple(joined)
