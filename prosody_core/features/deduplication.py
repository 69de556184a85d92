"""An analysis as if its copied passages had never been played."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np

from prosody_core.analysis.signal.copies import are_copied
from prosody_core.analysis.types import Analysis, Span

S = TypeVar("S", bound=Span)


def without_copies(analysis: Analysis) -> Analysis:
    """Copied words go, with the pause that leads up to each stretch of them, and later times close up."""
    words = analysis.words
    copied = are_copied([(word.start + word.end) / 2 for word in words], analysis.copies)
    if not any(copied) or all(copied):
        return analysis
    cuts = np.array(
        [(words[index - 1].end if index else 0, word.end) for index, word in enumerate(words) if copied[index]]
    )
    removed = np.r_[0, np.cumsum(cuts[:, 1] - cuts[:, 0])]
    new_index = np.cumsum(np.logical_not(copied)) - 1

    dropped = [Span(start, end) for start, end in cuts]

    def survives(times: Sequence[float] | np.ndarray) -> np.ndarray:
        return ~are_copied(times, dropped)

    def moved(span: S, **changes: object) -> S:
        shift = float(removed[np.searchsorted(cuts[:, 1], span.start + 1e-6)])
        return replace(span, start=round(span.start - shift, 2), end=round(span.end - shift, 2), **changes)

    def kept(spans: tuple[S, ...]) -> list[S]:
        return list(compress(spans, survives([(span.start + span.end) / 2 for span in spans])))

    frames = analysis.frames
    if frames is not None:
        wanted = survives(frames.times + 1e-6)
        times = frames.times[wanted]
        frames = replace(
            frames, times=times - removed[np.searchsorted(cuts[:, 1], times + 1e-6)], vectors=frames.vectors[wanted]
        )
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
        frames=frames,
    )
