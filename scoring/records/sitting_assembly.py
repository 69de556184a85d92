"""The one place where sittings are read: the API, exports, webhooks, the console and the report all start here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import Count, Exists, F, Max, OuterRef, QuerySet

from prosody_core.audio.recording import has_lost_sound
from prosody_core.errors import Notice
from scoring.models import SCORE_NAMES, FinalResult, Job, Platform, Response, Score, Sitting, Status
from scoring.records.refusals import Cause, cause_of
from scoring.records.sitting_rules import Figures, Item, ItemState, Mark, SittingResult, add_up

RUNNING_ITEMS = 20
"""A running score follows the learner: it is the mean of this many of their latest scored items."""
RUNNING_RESPONSES = 200
"""How far back it looks for them, so that years of practice cost no more to read than a week."""

MIXED_SCALES = Notice("mixed_scales", "Its items are scored on different scales. Rescore them with the active model.")
CUT_SHORT = Notice("cut_short", "The file lost some sound and the answer is incomplete, so its credit may be too low.")

_SCORE_COLUMNS = ("kind", "credit", "completeness", "interval_low", "interval_high", "scale_low", "scale_high", "bands")
_COLUMNS = (
    *("sitting", "item", "status", "reason_code", "reason_message", "analysis_flags", "created_at"),
    *(f"current_score__{name}" for name in (*SCORE_NAMES, *_SCORE_COLUMNS, "flags")),
)


class SittingStatus(StrEnum):
    RUNNING = "running"
    """The responses that were sent with no sitting."""
    PENDING = "pending"
    INCOMPLETE = "incomplete"
    OPEN = "open"
    """Nothing stands in the way of finalising it."""
    FINALISED = "finalised"


@dataclass(frozen=True)
class Problem:
    """Why a sitting is incomplete."""

    notice: Notice
    item: Item | None = None


@dataclass(frozen=True)
class ItemOnRecord:
    item: Item
    attempts: list[Response]
    """Oldest first."""
    credit: float | None
    """What it adds to the mean. None if it does not count."""


@dataclass(frozen=True)
class AssembledSitting:
    record: Sitting
    result: SittingResult
    responses: list[Response]
    """Oldest first, with few columns. Of a running sitting, only the latest scored ones."""
    status_counts: dict[str, int]
    last_upload_at: datetime
    final: FinalResult | None

    @property
    def figures(self) -> Figures | None:
        return self.result.figures

    @property
    def status(self) -> SittingStatus:
        if self.record.finalised_at:
            return SittingStatus.FINALISED
        if not self.record.name:
            return SittingStatus.RUNNING
        if self.problems:
            return SittingStatus.INCOMPLETE
        return SittingStatus.PENDING if is_waiting(self.result, self.responses) else SittingStatus.OPEN

    @property
    def problems(self) -> list[Problem]:
        return [] if self.record.finalised_at else problems_of(self.result)

    @property
    def flags(self) -> list[dict[str, Any]]:
        """Each doubt about an answer that counts, once, with the items that it concerns."""
        found: dict[str, dict[str, Any]] = {}
        for item in self.result.items:
            for flag in item.flags if item.counts else ():
                entry = found.setdefault(flag.code, {"code": flag.code, "message": flag.message, "items": []})
                entry["items"] += [item.name] if item.name else []
        return list(found.values())

    @property
    def items(self) -> list[ItemOnRecord]:
        attempts, floor = attempts_by_item(self.responses), self.figures.scale.low if self.figures else None
        return [
            ItemOnRecord(
                item,
                attempts.get(item.name or item.response, []),
                (item.mark.credit if item.mark else floor) if item.counts else None,
            )
            for item in self.result.items
        ]


def find_sittings(
    platform: Platform, *, test_taker: str | None = None, sitting: str | None = None, finalised: bool | None = None
) -> QuerySet[Sitting]:
    """With the relations that `assemble` reads."""
    conditions = {
        "test_taker__external_id": test_taker,
        "name": sitting,
        "finalised_at__isnull": None if finalised is None else not finalised,
    }
    given = {lookup: value for lookup, value in conditions.items() if value is not None}
    return Sitting.objects.filter(test_taker__platform=platform, **given).select_related("test_taker", "final")


def assemble(platform: Platform, sittings: Iterable[Sitting]) -> list[AssembledSitting]:
    """In two queries, and one more for each running sitting that is longer than `RUNNING_RESPONSES`."""
    by_id = {sitting.pk: sitting for sitting in sittings}
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    last_uploads = {pk: sitting.created_at for pk, sitting in by_id.items()}
    groups = Response.objects.filter(sitting__in=by_id).values_list("sitting", "status")
    for pk, status, count, newest in groups.annotate(Count("pk"), Max("created_at")):
        counts[pk][status], last_uploads[pk] = count, max(last_uploads[pk], newest)

    long = {pk for pk, sitting in by_id.items() if _is_running(sitting) and counts[pk].total() > RUNNING_RESPONSES}
    responses = defaultdict(list)
    for response in read_attempts(sitting__in=by_id.keys() - long):
        responses[response.sitting_id].append(response)
    for pk in long:
        # Found apart, or the database may join every one of them to its score before it sorts them.
        scored = Response.objects.filter(sitting=pk, current_score__isnull=False)
        responses[pk] = read_attempts(pk__in=scored.order_by("-created_at").values("pk")[:RUNNING_RESPONSES])

    assembled = []
    for pk, sitting in by_id.items():
        final = getattr(sitting, "final", None) if sitting.finalised_at else None
        if final:
            result = load_result(final, platform)
        else:
            result = add_up_for(platform, (_running_items if _is_running(sitting) else items_of)(responses[pk]))
        status_counts = {status: counts[pk][status] for status in Status.values}
        assembled.append(AssembledSitting(sitting, result, responses[pk], status_counts, last_uploads[pk], final))
    return assembled


def assemble_one(platform: Platform, sitting_id: int) -> AssembledSitting:
    """Raises `Sitting.DoesNotExist`, for another platform's too."""
    return assemble(platform, [find_sittings(platform).get(pk=sitting_id)])[0]


def read_attempts(**conditions: Any) -> list[Response]:
    """Oldest first."""
    rows = Response.objects.filter(**conditions).select_related("current_score").only(*_COLUMNS)
    has_job = Exists(Job.objects.filter(response=OuterRef("pk")))
    found = rows.annotate(has_job=has_job, machine_delivery=F("machine_score__delivery"))
    return sorted(found, key=lambda response: (response.created_at, response.pk))


def attempts_by_item(responses: Sequence[Response]) -> dict[str | UUID | None, list[Response]]:
    attempts: dict[str | UUID | None, list[Response]] = defaultdict(list)
    for response in responses:
        attempts[response.item or response.pk].append(response)
    return dict(attempts)


def items_of(responses: Sequence[Response]) -> list[Item]:
    """Each item once, by its latest attempt, in the order in which they were first answered."""
    return [exam_item_of(attempts[-1]) for attempts in attempts_by_item(responses).values()]


def exam_item_of(response: Response) -> Item:
    """The response keeps its score, but a result is not issued on credit that the upload may have taken away."""
    item = item_of(response)
    return replace(item, state=ItemState.FAULT, mark=None, reason=CUT_SHORT) if item.may_be_cut_short else item


def item_of(response: Response) -> Item:
    """`response` comes from `read_attempts`."""
    item = Item(response.item, ItemState.PENDING, response=response.pk)
    if response.current_score:
        mark = _mark(response.current_score, response.machine_delivery)  # type: ignore[attr-defined]
        return replace(item, state=ItemState.SCORED, mark=mark, flags=_flags(response))
    if response.status in Response.PENDING or response.has_job:  # type: ignore[attr-defined]
        return item  # A queued retry may yet bring a score.
    is_their_doing = response.status == Status.UNSCORABLE and cause_of(response.reason_code) == Cause.TEST_TAKER
    if is_their_doing and has_lost_sound(_flags(response)):
        return replace(item, state=ItemState.FAULT, reason=CUT_SHORT)
    state = ItemState.NO_CREDIT if is_their_doing else ItemState.FAULT
    return replace(item, state=state, reason=Notice(response.reason_code, response.reason_message))


def _flags(response: Response) -> tuple[Notice, ...]:
    return tuple(Notice(flag["code"], flag["message"]) for flag in response.flags)


def _mark(score: Score, machine_delivery: float | None) -> Mark:
    is_override = score.kind == Score.Kind.OVERRIDE
    low, high = score.interval_low, score.interval_high
    interval = None if low is None or high is None else (low, high)
    return Mark(score.values, score.credit, _completeness(score, machine_delivery), interval, score.scale, is_override)


def _completeness(score: Score, machine_delivery: float | None) -> float:
    """A reviewer who raises the credit excuses that much of what is missing. One who lowers it excuses nothing."""
    measured = 1.0 if score.completeness is None else score.completeness
    if score.kind != Score.Kind.OVERRIDE or score.credit != score.delivery:
        return measured
    granted = score.credit - score.scale_low
    if machine_delivery is None:  # The machine gave no score, so only the reviewer says whether there was an answer.
        return float(granted > 0)
    worth = machine_delivery - score.scale_low
    return max(measured, granted / worth) if granted < worth else 1.0


def _is_running(sitting: Sitting) -> bool:
    return not sitting.name and not sitting.finalised_at


def _running_items(responses: Sequence[Response]) -> list[Item]:
    """In practice nothing was set, and a recording with no score is a mishap, so it neither counts nor replaces one."""
    scored = [response for response in responses if response.current_score][-RUNNING_RESPONSES:]
    latest = [attempts[0] for attempts in attempts_by_item(scored[::-1]).values()][:RUNNING_ITEMS]
    return [item_of(response) for response in reversed(latest)]


def add_up_for(platform: Platform, items: Sequence[Item]) -> SittingResult:
    return add_up(items, platform.levels_of, lambda: platform.load_model().scale)


def problems_of(result: SittingResult) -> list[Problem]:
    faulty = (item for item in result.items if item.state == ItemState.FAULT and item.weight > 0)
    problems = [Problem(item.reason, item) for item in faulty if item.reason]
    return [*problems, Problem(MIXED_SCALES)] if len(result.by_scale) > 1 else problems


def is_waiting(result: SittingResult, responses: Sequence[Response]) -> bool:
    """Whether an upload has no result yet, or an item that counts is being retried."""
    retried = any(item.state == ItemState.PENDING and item.weight > 0 for item in result.items)
    return retried or any(response.status in Response.PENDING for response in responses)


def load_result(final: FinalResult, platform: Platform) -> SittingResult:
    result = msgspec.convert(final.data, SittingResult)
    return replace(result, by_scale=tuple(_with_wording(figures, platform) for figures in result.by_scale))


def _with_wording(figures: Figures, platform: Platform) -> Figures:
    """A result from before levels had names takes the platform's, and keeps its own cuts."""
    if figures.levels.names:
        return figures
    return replace(figures, levels=platform.levels_of(figures.scale).with_cuts_of(figures.scale))
