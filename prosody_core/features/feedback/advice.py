"""Which remarks are given, and the summary of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from prosody_core.analysis.types import Analysis
from prosody_core.audio.recording import has_lost_sound
from prosody_core.features.feedback import fluency, intonation, pronunciation, rhythm
from prosody_core.features.feedback.remarks import Feedback

MOST_REMARKS = 7
NEARLY_COMPLETE = 0.9
"""A reader who misses a word or two does not need to be told to finish the task."""
_MOST_FOR_A_SUBSCORE = 2
_MOST_TO_PRACTISE = 2
_STRONG_FROM, _NATURAL_FROM, _FAULTLESS_FROM = 0.7, 0.8, 0.9
"""Shares of the scale. On the default one, raters give 7 or 8 to nearly smooth speech, and 9 to native-like."""

_KINDS = {kind.code: kind for module in (fluency, intonation, rhythm, pronunciation) for kind in module.KINDS}
_STRENGTHS = {
    "fluency": "You speak smoothly, at a good pace.",
    "intonation": "Your voice rises and falls to bring out your meaning.",
    "rhythm": "Your long and short syllables give a natural rhythm.",
    "pronunciation": "Your words are clear and easy to understand.",
}
_EXERCISES = {
    "fluency": "Say whole phrases in one go, and pause only between them.",
    "intonation": intonation.MISSED_ACCENT.summary,
    "rhythm": rhythm.EVEN.summary,
    "pronunciation": pronunciation.STRETCH.summary,
}
"""For a low subscore that no single moment shows clearly."""


@dataclass(frozen=True)
class Advice:
    faults: tuple[Feedback, ...]
    praise: tuple[Feedback, ...]
    strength: str | None
    practise: tuple[str, ...]
    """The most needed first."""

    @property
    def remarks(self) -> tuple[Feedback, ...]:
        """In time order."""
        return tuple(sorted(self.faults + self.praise, key=lambda remark: remark.start))


def advise(analysis: Analysis, standings: Mapping[str, float] | None = None) -> Advice:
    """`standings` has each known subscore as a share of its scale. Without them, only the surest remarks are made."""
    standings = standings or {}
    weak = {subscore for subscore, standing in standings.items() if standing < _NATURAL_FROM}
    by_subscore = (
        fluency.faults(analysis),
        pronunciation.faults(analysis),
        intonation.faults(analysis, is_weak="intonation" in weak),
        rhythm.faults(analysis, is_weak="rhythm" in weak),
    )
    chosen = (islice(_in_turn(kinds), _MOST_FOR_A_SUBSCORE) for kinds in by_subscore)
    faults = list(islice(_in_turn(chosen), MOST_REMARKS - 1))
    unspoilt = (
        good
        for good in chain(fluency.praise(analysis), pronunciation.praise(analysis))
        if not any(fault.start < good.end and good.start < fault.end for fault in faults)
    )
    praise = list(islice(unspoilt, 1))
    strength, practise = _summarise(faults, praise, standings)
    return Advice(tuple(faults), tuple(praise), strength, (*_left_undone(analysis), *practise)[:_MOST_TO_PRACTISE])


def summarise_together(answers: Sequence[Advice], standings: Mapping[str, float]) -> tuple[str | None, tuple[str, ...]]:
    """One strength and what to practise, for several answers. A fault that more of them have comes first."""
    spread = Counter(code for advice in answers for code in {fault.code for fault in advice.faults})
    faults = sorted((fault for advice in answers for fault in advice.faults), key=lambda fault: -spread[fault.code])
    return _summarise(faults, [good for advice in answers for good in advice.praise], standings)


def _left_undone(analysis: Analysis) -> Iterator[str]:
    """It costs more than any fault of delivery. A file that lost sound may not be the speaker's doing."""
    if analysis.completeness < NEARLY_COMPLETE and not has_lost_sound(analysis.flags):
        yield "Keep speaking for the whole time." if analysis.miscues is None else "Read every word of the passage."


def _in_turn(sources: Iterable[Iterator[Feedback]]) -> Iterator[Feedback]:
    """Each source gives its clearest case before any gives a second."""
    return (remark for round_ in zip_longest(*sources) for remark in round_ if remark)


def _summarise(
    faults: Sequence[Feedback], praise: Sequence[Feedback], standings: Mapping[str, float]
) -> tuple[str | None, tuple[str, ...]]:
    """The lowest subscores are to be practised, and the highest is the strength."""
    exercises: dict[str, str] = {}
    for fault in faults:
        if standings.get(fault.subscore, 0) < _FAULTLESS_FROM:
            exercises.setdefault(fault.subscore, _KINDS[fault.code].summary)
    for subscore, standing in standings.items():
        if standing < _STRONG_FROM:
            exercises.setdefault(subscore, _EXERCISES[subscore])
    # Raters give pronunciation 7 for a few mistakes, which is too many to call the words clear.
    strong = [
        subscore
        for subscore, standing in standings.items()
        if standing >= (_NATURAL_FROM if subscore == "pronunciation" else _STRONG_FROM)
    ]
    best = max(strong, key=lambda subscore: (subscore not in exercises, standings[subscore]), default=None)
    needs = sorted((each for each in exercises if each != best), key=lambda each: standings.get(each, _STRONG_FROM))
    practised = needs[:_MOST_TO_PRACTISE]
    moments = (_KINDS[good.code].summary for good in praise if good.subscore not in practised)
    return _STRENGTHS[best] if best else next(moments, None), tuple(exercises[subscore] for subscore in practised)
