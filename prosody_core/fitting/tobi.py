"""ToBI TextGrids, read as stress and tone labels for the syllables of an analysis."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from prosody_core.analysis.types import Analysis, Syllable, Tone
from prosody_core.detectors.context import ends_word
from prosody_core.errors import InputError

# The likeliest name first: in EMU's layout "Text" has the words, and "Word" only their classes.
_WORD_TIERS = ("words", "text", "orthographic", "orthography", "ortho", "transcript", "word")
_TONE_TIERS = ("tones", "tone", "tobi")
_STRESS_TIERS = ("stress", "stresses")
_NOT_WORDS = re.compile(r"sil|sp|spn|pau|brth|breath", re.IGNORECASE)
_STRESS_MARK = re.compile(r"[12*]|s|stress(ed)?", re.IGNORECASE)
_TONES: dict[str, Tone] = {"LL": "L-L%", "LH": "L-H%", "HL": "H-L%", "HH": "H-H%"}
_FARTHEST_SECONDS = 0.2
_MOST_UNPLACED_SHARE = 0.25

Marks = list[tuple[float, str]]


@dataclass(frozen=True)
class Annotation:
    transcript: str | None
    stresses: tuple[float, ...]
    """The times of the stress tier's marks, or else of the pitch accents."""
    from_accents: bool
    tones: tuple[tuple[float, Tone], ...]


def read_annotation(path: Path) -> Annotation:
    """Praat itself reads the file, so any TextGrid that it opens will do."""
    try:
        grid = parselmouth.read(str(path))
        count = call(grid, "Get number of tiers")
    except parselmouth.PraatError as error:
        raise InputError(f"Praat cannot open it as a TextGrid: {str(error).splitlines()[0]}") from None
    tiers = {call(grid, "Get tier name", number).strip().lower(): number for number in range(count, 0, -1)}

    def marks(names: Sequence[str]) -> Marks | None:
        return next((_marks(grid, tiers[name]) for name in names if name in tiers), None)

    words, tones, stresses = marks(_WORD_TIERS), marks(_TONE_TIERS), marks(_STRESS_TIERS)
    if tones is None:
        raise InputError(f'It has no tier named "tones", only: {", ".join(reversed(tiers))}.')
    accents = [time for time, label in tones if re.search(r"\*(?!\?)", label)]
    return Annotation(
        transcript=" ".join(word for _, word in words or () if not _NOT_WORDS.fullmatch(word)) or None,
        stresses=tuple([time for time, mark in stresses if _STRESS_MARK.fullmatch(mark)] if stresses else accents),
        from_accents=not stresses,
        tones=_boundary_tones(tones),
    )


def _marks(grid: parselmouth.Data, tier: int) -> Marks:
    """A tier's labels. An interval's time is its middle."""
    if call(grid, "Is interval tier", tier):
        kind, queries = "interval", ("Get start time of interval", "Get end time of interval")
    else:
        kind, queries = "point", ("Get time of point",) * 2
    numbers = range(1, call(grid, f"Get number of {kind}s", tier) + 1)
    labels = ((number, call(grid, f"Get label of {kind}", tier, number).strip()) for number in numbers)
    return [(sum(call(grid, query, tier, number) for query in queries) / 2, label) for number, label in labels if label]


def _boundary_tones(marks: Marks) -> tuple[tuple[float, Tone], ...]:
    """The phrase accent may share a label with the boundary tone ("L-H%") or be a point before it."""
    tones, phrase_accent = [], "L"
    for time, label in marks:
        if accent := re.search(r"([LH])\s*(?:-|(?=[LH]%))", label.upper()):
            phrase_accent = accent[1]
        if boundary := re.search(r"([LH])%", label.upper()):
            tones.append((time, _TONES[phrase_accent + boundary[1]]))
            phrase_accent = "L"
    return tuple(tones)


def transfer_labels(annotation: Annotation, analysis: Analysis) -> Analysis:
    """The analysis with the annotation's stresses and tones in place of its own."""
    syllables = analysis.syllables
    if not syllables:
        raise InputError("No syllables were found in its recording.")
    starts, ends = np.array([(syllable.start, syllable.end) for syllable in syllables]).T
    not_word_end = np.where(ends_word(syllables), 0, np.inf)
    stresses = [_nearest(np.maximum(starts - time, time - ends)) for time in annotation.stresses]
    # A boundary tone is written at or a little before the end of its word, so it belongs late in a last syllable.
    middles = (starts + ends) / 2
    tones = [_nearest(np.maximum(middles - time, time - ends) + not_word_end) for time, _ in annotation.tones]
    placed = [*stresses, *tones]
    if not placed:
        raise InputError("It has no stress marks, pitch accents or boundary tones.")
    if placed.count(None) > _MOST_UNPLACED_SHARE * len(placed):
        raise InputError(f"{placed.count(None)} of its {len(placed)} labels are not near speech in its recording.")
    stressed = {_accent_bearer(syllables, at) if annotation.from_accents else at for at in stresses if at is not None}
    tone_at = {at: tone for at, (_, tone) in zip(tones, annotation.tones, strict=True)}
    labelled = (replace(one, stressed=at in stressed, tone=tone_at.get(at)) for at, one in enumerate(syllables))
    return replace(analysis, syllables=tuple(labelled))


def _nearest(distances: np.ndarray) -> int | None:
    return int(distances.argmin()) if distances.min() <= _FARTHEST_SECONDS else None


def _accent_bearer(syllables: Sequence[Syllable], at: int) -> int:
    """An accent is marked at its pitch peak, which often comes late, in the weak syllable after the stressed one."""
    for candidate in (at, at - 1, at + 1):
        if 0 <= candidate < len(syllables):
            nucleus = syllables[candidate].nucleus
            if nucleus.word == syllables[at].nucleus.word and not nucleus.symbol.endswith("0"):
                return candidate
    return at
