"""An analysis as if its copied passages had never been played."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np

from prosody_core.analysis.spans import are_inside, copied_stretches, middles
from prosody_core.analysis.types import Analysis, Span

S = TypeVar("S", bound=Span)


def without_copies(analysis: Analysis) -> Analysis:
    """Copied words go, with the pause that leads up to each stretch of them, and later times close up."""
    words = analysis.words
    dropped = copied_stretches(words, analysis.copies)
    if not dropped:
        return analysis
    cut_ends = [span.end for span in dropped]
    removed = np.cumsum([0, *(span.duration for span in dropped)])

    def survives(times: Sequence[float] | np.ndarray) -> np.ndarray:
        return ~are_inside(times, dropped)

    new_index = np.cumsum(survives(middles(words))) - 1

    def moved(span: S, **changes: object) -> S:
        shift = float(removed[np.searchsorted(cut_ends, span.start + 1e-6)])
        return replace(span, start=round(span.start - shift, 2), end=round(span.end - shift, 2), **changes)

    def kept(spans: tuple[S, ...]) -> list[S]:
        return list(compress(spans, survives(middles(spans))))

    return replace(
        analysis,
        words=tuple(map(moved, kept(words))),
        phones=tuple(moved(phone, word=int(new_index[phone.word])) for phone in kept(analysis.phones)),
        syllables=tuple(
            moved(syllable, nucleus=moved(syllable.nucleus, word=int(new_index[syllable.nucleus.word])))
            for syllable in kept(analysis.syllables)
        ),
        pauses=tuple(map(moved, kept(analysis.pauses))),
        disfluencies=tuple(map(moved, kept(analysis.disfluencies))),
        pitch=replace(analysis.pitch, values=analysis.pitch.values[survives(analysis.pitch.times)]),
        intensity=replace(analysis.intensity, values=analysis.intensity.values[survives(analysis.intensity.times)]),
        copies=(),
    )
