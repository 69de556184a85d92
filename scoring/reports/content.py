"""What a report says. It holds only what may be shown, so no template can let out a rating, a note or metadata."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import fmean
from typing import Any

from prosody_core.audio.recording import has_lost_sound
from prosody_core.features.feedback.advice import NEARLY_COMPLETE, Advice, advise, summarise_together
from prosody_core.model.scores import Scale, standings_of
from scoring.models import Platform, Response, Sitting
from scoring.models.levels import Level, Levels
from scoring.records.sitting_assembly import SittingStatus, assemble_one, item_of, read_attempts
from scoring.records.sitting_rules import AT_THE_FLOOR, Item, ItemState
from scoring.reports.transcript import KINDS, Piece, pieces_of
from scoring.reports.wording import RECORDING_NOTES, SKILLS

MOST_TRANSCRIPTS = 60
_NO_SCORE = {
    ItemState.UNANSWERED: "No answer was given.",
    ItemState.PENDING: "This answer is still being scored.",
    ItemState.FAULT: "This answer could not be scored because of a technical problem. That does not count against you.",
    ItemState.WAIVED: "This item was left out. It does not count for you or against you.",
}
_NOT_FINAL = {
    SittingStatus.RUNNING: "This is a running score from your latest answers. It changes as you practise.",
    SittingStatus.PENDING: "This result is not final: some answers are still being scored.",
    SittingStatus.INCOMPLETE: "This result is not complete, because of a technical problem. It may change.",
    SittingStatus.OPEN: "This result is not final yet.",
}


@dataclass(frozen=True)
class SkillScore:
    name: str
    meaning: str
    value: float
    descriptor: str


@dataclass(frozen=True)
class Headline:
    value: float
    interval: tuple[float, float] | None
    levels: Levels
    skills: list[SkillScore]
    completeness: float
    reviewed: bool

    @property
    def level(self) -> Level:
        return self.levels.at(self.value)

    @property
    def likely_levels(self) -> list[Level]:
        """The lowest and the highest that the interval reaches, or just one."""
        return list(dict.fromkeys(map(self.levels.at, self.interval or ())))


@dataclass(frozen=True)
class Answer:
    title: str
    credit: float | None
    weight: float
    notes: list[str]
    pieces: list[Piece] = field(default_factory=list)
    advice: Advice | None = None
    audio_name: str = ""
    seconds: float = 0

    @property
    def key(self) -> dict[str, str]:
        used = {piece.kind for piece in self.pieces}
        return {kind: meaning for kind, meaning in KINDS.items() if kind in used}


@dataclass(frozen=True)
class Report:
    platform: str
    test_taker: str
    occasion: str
    date: datetime
    is_sitting: bool
    notice: str | None
    headline: Headline | None
    answers: list[Answer]
    strength: str | None
    practise: Sequence[str]

    @property
    def is_weighted(self) -> bool:
        return len({answer.weight for answer in self.answers}) > 1


def report_on(platform: Platform, record: Response | Sitting) -> Report:
    return _on_response(platform, record) if isinstance(record, Response) else _on_sitting(platform, record)


def _on_response(platform: Platform, response: Response) -> Report:
    items = list(map(item_of, read_attempts(pk=response.pk)))
    if not items:
        raise Response.DoesNotExist
    headline = notice = None
    if mark := items[0].mark:
        # The cuts are those that it was scored under, so that its level is the one that the platform was given.
        levels = platform.levels_of(mark.scale).with_cuts_of(mark.scale)
        skills = _skills(mark.scores, items, mark.scale)
        headline = Headline(mark.scores["delivery"] or 0, mark.interval, levels, skills, 1, mark.overridden)
        if mark.completeness < NEARLY_COMPLETE and mark.credit < headline.value:
            notice = f"This answer is unfinished, and counts as {mark.credit:.2f}. The scores say how it was spoken."
    answers = [_answer(items[0], "Your answer", _analysed(items).get(response.pk), None)]
    occasion = " \N{MIDDLE DOT} ".join(filter(None, (response.sitting_name, response.item)))
    heading = (platform.name, response.test_taker.external_id, occasion, response.created_at)
    return Report(*heading, False, notice, headline, answers, *_summary(answers, items))


def _on_sitting(platform: Platform, record: Sitting) -> Report:
    sitting = assemble_one(platform, record.pk)
    rows = [row for row in sitting.items if row.item.weight > 0]
    items, headline = [row.item for row in rows], None
    if figures := sitting.figures:
        reviewed = any(item.mark and item.mark.overridden for item in items)
        skills = _skills(figures.scores, items, figures.scale)
        headline = Headline(figures.credit, figures.interval, figures.levels, skills, figures.completeness, reviewed)
    analysed = _analysed(items[:MOST_TRANSCRIPTS])
    answers = [
        _answer(row.item, row.item.name or f"Answer {number}", analysed.get(row.item.response), row.credit)
        for number, row in enumerate(rows, 1)
    ]
    heading = (platform.name, sitting.record.test_taker.external_id, record.name, sitting.last_upload_at)
    return Report(*heading, True, _NOT_FINAL.get(sitting.status), headline, answers, *_summary(answers, items))


def _analysed(items: Iterable[Item]) -> dict[Any, Response]:
    """Only scored answers get a transcript: the words of a refused recording are likely to be wrong."""
    rows = Response.objects.select_related("stored_analysis", "stored_features")
    return rows.in_bulk([item.response for item in items if item.mark and item.response])


def _standings(items: Iterable[Item]) -> dict[str, float]:
    """Each subscore as a share of its scale, over the answers that were given, with nothing taken off for the rest."""
    marks = [item.mark for item in items if item.mark]
    each = [standings_of(mark.scores, mark.scale.low, mark.scale.high) for mark in marks]
    return {name: fmean(shares) for name in SKILLS if (shares := [one[name] for one in each if name in one])}


def _skills(scores: dict[str, float | None], items: Sequence[Item], scale: Scale) -> list[SkillScore]:
    # A skipped item lowers the figure, but it does not make it true that the speaker hesitates.
    return [
        SkillScore(name.capitalize(), SKILLS[name].meaning, value, SKILLS[name].descriptor(standing, scale))
        for name, standing in _standings(items).items()
        if (value := scores.get(name)) is not None
    ]


def _answer(item: Item, title: str, response: Response | None, credit: float | None) -> Answer:
    answer = Answer(title, credit, item.weight, _notes(item))
    measurement = response.load_measurement() if response else None
    if not (response and measurement and measurement.analysis) or measurement.refusal:
        return answer
    return replace(
        answer,
        pieces=pieces_of(measurement.analysis),
        advice=advise(measurement.analysis, _standings([item])),
        audio_name=response.audio_name,
        seconds=measurement.analysis.duration,
    )


def _notes(item: Item) -> list[str]:
    if item.mark is None:
        note = item.reason.message if item.reason and item.state == ItemState.NO_CREDIT else _NO_SCORE[item.state]
        # A refusal's first sentence says what was heard. The rest asks for a new recording, which may not be allowed.
        return [note.partition(". ")[0].removesuffix(".") + "." if item.state == ItemState.NO_CREDIT else note]
    notes = [RECORDING_NOTES[flag.code] for flag in item.flags if flag.code in RECORDING_NOTES]
    if item.mark.completeness < 1 and not item.mark.overridden:
        done, worth = item.mark.completeness, item.mark.credit
        opening = "The recording holds" if item.may_be_cut_short else "You did"
        notes.insert(0, f"{opening} {done:.0%} of this task, so the answer counts as {worth:.2f}.")
    if item.mark.overridden:
        notes.append("A reviewer set this answer\N{RIGHT SINGLE QUOTATION MARK}s score.")
    if item.response is None:
        notes.append("The recording has been deleted. Its score still counts.")
    return notes


def _was_left_undone(item: Item) -> bool:
    if item.mark is None:
        return item.state in AT_THE_FLOOR
    return item.mark.completeness < NEARLY_COMPLETE and not has_lost_sound(item.flags)


def _summary(answers: Sequence[Answer], items: Sequence[Item]) -> tuple[str | None, Sequence[str]]:
    strength, practise = summarise_together([each.advice for each in answers if each.advice], _standings(items))
    if any(map(_was_left_undone, items)):
        practise = ("Answer every task in full. Anything that you leave out lowers your result.", *practise)
    return strength, practise
