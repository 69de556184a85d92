"""Finalising a sitting, and the little that can happen to its result afterwards."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import msgspec
from django.db import transaction
from django.utils import timezone

from prosody_core.model.scores import Scale
from scoring.models import Event, FinalResult, Job, Response, Sitting
from scoring.records.errors import ConflictError
from scoring.records.locks import lock_test_takers
from scoring.records.outbox import announce_sitting
from scoring.records.sitting_assembly import (
    AssembledSitting,
    add_up_for,
    assemble_one,
    attempts_by_item,
    exam_item_of,
    is_waiting,
    item_of,
    items_of,
    load_result,
    problems_of,
    read_attempts,
)
from scoring.records.sitting_rules import JUDGED, WAIVABLE, Item, ItemState, SittingResult, add_up

MOST_ITEMS = 1000
LARGEST_WEIGHT = 1_000_000
_NAMES_SHOWN = 5


def finalise(
    sitting: Sitting, items: Mapping[str, float] | None = None, waive: Collection[str] = ()
) -> AssembledSitting:
    """Store the sitting's result. It then takes no uploads, and only an override changes it. Raises `ConflictError`.

    `items` are those that were set, with their weights; without it, those that were answered weigh the same. `waive`
    names items whose faults to set aside, or the ids of their responses. Doing the same twice changes nothing.
    """
    hurry_retries(sitting)  # Outside the transaction, so that it holds even if finalising is refused.
    return _finalise(sitting, items, waive)


def hurry_retries(sitting: Sitting) -> None:
    """A retry is queued behind all rescoring, which may take days. One that holds up a result should not wait."""
    unscored = list(sitting.responses.filter(current_score=None).values_list("pk", flat=True))
    Job.objects.filter(response__in=unscored, priority=Job.Priority.BATCH).update(priority=Job.Priority.LIVE)


@transaction.atomic
def _finalise(sitting: Sitting, items: Mapping[str, float] | None, waive: Collection[str]) -> AssembledSitting:
    lock_test_takers(pk=sitting.test_taker_id)
    sitting.refresh_from_db()
    platform = sitting.test_taker.platform
    if sitting.finalised_at:
        assembled = assemble_one(platform, sitting.pk)
        _check_is_a_repeat(assembled.result.items, items, waive)
        return assembled

    responses = read_attempts(sitting=sitting)
    answered = items_of(responses)
    weighed = answered if items is None else _as_set(answered, items)
    attempts = attempts_by_item(responses)
    counted = [
        _waived(item, attempts.get(item.name, ())) if item.state in WAIVABLE and _is_named(item, waive) else item
        for item in weighed
    ]
    result = add_up_for(platform, counted)
    if is_waiting(result, responses):
        raise ConflictError("sitting_pending", "Some of the sitting's responses have no result yet. Wait for them.")
    _check_waivers(weighed, waive)
    _check_is_complete(result)

    sitting.finalised_at = now = timezone.now()
    sitting.save(update_fields=["finalised_at"])
    sitting.responses.update(updated_at=now)
    FinalResult.objects.create(sitting=sitting, data=msgspec.to_builtins(result), changed_at=now)
    assembled = assemble_one(platform, sitting.pk)
    announce_sitting(Event.SITTING_FINALISED, assembled)
    return assembled


def _as_set(answered: Sequence[Item], weights: Mapping[str, float]) -> list[Item]:
    # A misspelt name would otherwise cost the test-taker the item, in a result that cannot be taken back.
    if unlisted := [item.name for item in answered if item.name not in weights]:
        raise ConflictError(
            "item_not_listed",
            f"These items were answered but are not listed: {_quoted(unlisted)}. "
            "Check their spelling, or give them the weight 0 to leave them out.",
        )
    named = {item.name: item for item in answered}
    in_order = [named.get(name, Item(name, ItemState.UNANSWERED)) for name in weights if name]
    return [replace(item, weight=weights[item.name]) for item in (*in_order, *(i for i in answered if not i.name))]


def _is_named(item: Item, names: Collection[str]) -> bool:
    return not _names_of(item).isdisjoint(names)


def _names_of(item: Item) -> set[str]:
    return {str(name) for name in (item.name, item.response) if name}


def _waived(item: Item, attempts: Sequence[Response]) -> Item:
    """An earlier attempt that was judged still counts, so a spoilt retake neither wipes it out nor loses it."""
    judged = [each for each in map(exam_item_of, attempts) if each.state in JUDGED]
    return replace(judged[-1], weight=item.weight) if judged else replace(item, state=ItemState.WAIVED)


def _check_waivers(items: Sequence[Item], waive: Collection[str]) -> None:
    waivable = {name for item in items if item.state in WAIVABLE for name in _names_of(item)}
    if others := [name for name in waive if name not in waivable]:
        raise ConflictError(
            "item_not_waivable",
            f"These cannot be waived: {_quoted(others)}. A waiver is for an item with a fault, or a listed one with no "
            "response. To leave out any other item, give it the weight 0.",
        )


def _check_is_complete(result: SittingResult) -> None:
    problems = problems_of(result)
    if faults := [f"{each.item.name or each.item.response} ({each.notice.code})" for each in problems if each.item]:
        raise ConflictError(
            "sitting_incomplete",
            f"These items have no score, through no fault of the test-taker: {_quoted(faults)}. "
            "Each needs a retake, a retry, an override or a waiver.",
        )
    if problems:
        raise ConflictError("sitting_incomplete", problems[0].notice.message)
    if result.figures is None:
        raise ConflictError("sitting_incomplete", "Every item is waived or has the weight 0, so there is no result.")


def _check_is_a_repeat(items: Sequence[Item], weights: Mapping[str, float] | None, waive: Collection[str]) -> None:
    given = {name: weight for name, weight in (weights or {}).items() if name}
    other_weights = weights is not None and given != {item.name: item.weight for item in items if item.name}
    if other_weights or any(item.state == ItemState.UNANSWERED and _is_named(item, waive) for item in items):
        raise ConflictError("sitting_finalised", "The sitting is finalised, with other items, weights or waivers.")


def _quoted(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - _NAMES_SHOWN} more" if len(distinct) > _NAMES_SHOWN else ""
    return ", ".join(f'"{name}"' for name in distinct[:_NAMES_SHOWN]) + rest


def scale_for_override(response: Response) -> Scale:
    """That of the current score, else of the finalised result that it will join, else of the platform's model."""
    platform, final = response.platform, _final_result(response)
    issued = load_result(final, platform).by_scale if final else ()
    if response.current_score:
        scale = response.current_score.scale
        return scale if final else platform.levels_of(scale).scale
    return issued[0].scale if issued else platform.load_model().scale


def follow_override(response: Response) -> None:
    """Bring an overridden response's finalised result up to date, and announce it. Hold the test-taker's lock."""
    final, platform = _final_result(response), response.platform
    if final is None:
        return
    before = load_result(final, platform)
    overridden = item_of(read_attempts(pk=response.pk)[0])
    items = tuple(
        replace(overridden, weight=item.weight) if item.response == response.pk else item for item in before.items
    )
    if items == before.items:
        return
    # The cuts and the wording stay those under which the result was issued.
    issued = {figures.ends: figures.levels for figures in before.by_scale}
    after = add_up(
        items,
        lambda scale: issued.get((scale.low, scale.high)) or platform.levels_of(scale),
        lambda: before.by_scale[0].scale,
    )
    final.data, final.revision, final.changed_at = msgspec.to_builtins(after), final.revision + 1, timezone.now()
    final.save()
    announce_sitting(Event.SITTING_CHANGED, assemble_one(platform, response.sitting_id))


def detach_from_result(response: Response) -> None:
    """A finalised result keeps an erased response's marks, which it rests on, but not its id. Hold the lock."""
    if final := _final_result(response):
        for item in final.data["items"]:
            if item["response"] == str(response.pk):
                item["response"] = None
        final.save(update_fields=["data"])


def _final_result(response: Response) -> FinalResult | None:
    return FinalResult.objects.filter(sitting=response.sitting_id).first()
