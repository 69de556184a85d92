"""An analysis as a TextGrid for Praat. Corrected by hand, it can be used to fit detectors."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from praatio.utilities.textgrid_io import getTextgridAsStr

from prosody_core.analysis.types import Analysis, Pause, Span, Syllable

_DECIMALS = 4


def to_textgrid(analysis: Analysis) -> str:
    """Praat's long text format; save it as UTF-8."""
    end = max(round(analysis.duration, _DECIMALS), 10**-_DECIMALS)
    syllables, chunks = analysis.syllables, analysis.chunks
    tiers = [
        _intervals("words", end, ((word, word.text + word.punctuation) for word in analysis.words)),
        _intervals("syllables", end, ((syllable, syllable.nucleus.symbol) for syllable in syllables)),
        _intervals("phones", end, ((phone, phone.symbol) for phone in analysis.phones)),
        _points("stress", end, ((_middle(syllable), "1") for syllable in syllables if syllable.stressed)),
        _points("tones", end, ((syllable.end, syllable.tone) for syllable in syllables if syllable.tone)),
        _intervals("pauses", end, ((pause, _pause_label(pause)) for pause in analysis.pauses)),
        _intervals("chunks", end, ((chunk, str(number)) for number, chunk in enumerate(chunks, 1))),
        # A repeat may hold a filler, and one tier's intervals cannot overlap.
        *(
            _intervals(name, end, ((event, kind) for event in analysis.disfluencies if event.kind == kind))
            for name, kind in (("fillers", "filled_pause"), ("repeats", "repeat"))
        ),
    ]
    return getTextgridAsStr({"xmin": 0, "xmax": end, "tiers": tiers}, "long_textgrid", includeBlankSpaces=True)


def _middle(syllable: Syllable) -> float:
    return syllable.nucleus.start + syllable.nucleus.duration / 2


def _pause_label(pause: Pause) -> str:
    return "within phrase" if pause.within_phrase else "between phrases"


def _time(seconds: float, earliest: float, latest: float) -> float:
    return min(max(round(float(seconds), _DECIMALS), earliest), latest)


def _intervals(name: str, end: float, labelled: Iterable[tuple[Span, str]]) -> dict[str, Any]:
    """An interval that overlaps the one before starts later. If nothing is left of it, its label joins that one's."""
    entries: list[tuple[float, float, str]] = []
    for span, label in sorted(labelled, key=lambda pair: pair[0].start):
        start = _time(span.start, entries[-1][1] if entries else 0, end)
        if (stop := _time(span.end, start, end)) > start:
            entries.append((start, stop, label))
        elif entries:
            entries[-1] = (*entries[-1][:2], f"{entries[-1][2]} {label}")
    return {"class": "IntervalTier", "name": name, "xmin": 0, "xmax": end, "entries": entries}


def _points(name: str, end: float, marks: Iterable[tuple[float, str]]) -> dict[str, Any]:
    by_time = groupby(sorted((_time(time, 0, end), mark) for time, mark in marks), key=lambda point: point[0])
    entries = [(time, " ".join(mark for _, mark in points)) for time, points in by_time]
    return {"class": "TextTier", "name": name, "xmin": 0, "xmax": end, "entries": entries}
