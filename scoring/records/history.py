"""Appending scores, and the rules for which one is current."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from prosody_core.model.scores import Scale, Scores
from scoring.models import SCORE_NAMES, Event, Platform, Response, Score, Status
from scoring.models.levels import Levels
from scoring.records.errors import ConflictError
from scoring.records.locks import lock_responses
from scoring.records.outbox import announce
from scoring.records.sittings import follow_override, scale_for_override


@transaction.atomic
def append_scores(scores: Mapping[UUID, Scores], scale: Scale) -> set[UUID]:
    """Add a machine score to each response, in a fixed number of queries; about 500 at a time suits.

    Returns the responses whose current score it became, and tells their platforms. The others are overridden or
    finalised, and only record it, or have been erased.
    """
    lock_responses(scores)
    responses = Response.objects.filter(pk__in=scores)
    rows = responses.values_list("pk", "platform", "status", "overridden", "sitting__finalised_at")
    platforms = Platform.objects.only("level_edits").in_bulk({platform for _, platform, *_ in rows})
    levels = {pk: platform.levels_of(scale) for pk, platform in platforms.items()}
    Score.objects.bulk_create(_machine_score(pk, scores[pk], levels[platform]) for pk, platform, *_ in rows)
    movable = {pk: status for pk, _, status, overridden, finalised_at in rows if not overridden and not finalised_at}
    first = {pk for pk, status in movable.items() if status != Status.SCORED}

    machine = {"machine_score": _newest("pk"), "machine_model": _newest("model")}
    Response.objects.filter(pk__in=[pk for pk, *_ in rows if pk not in movable]).update(**machine)
    # An override keeps the machine's reason for refusing, until the machine can score the response after all.
    no_reason = {"reason_code": "", "reason_message": ""}
    Response.objects.filter(pk__in=scores, overridden=True).update(**no_reason)
    _make_newest_current(movable, **machine, **no_reason)
    announce(Event.SCORED, first)
    announce(Event.RESCORED, movable.keys() - first)
    return set(movable)


def append_score(response: Response, scores: Scores, scale: Scale) -> bool:
    """`append_scores` for one response."""
    return bool(append_scores({response.pk: scores}, scale))


@transaction.atomic
def override(response: Response, values: Mapping[str, float | None], *, author: str, reason: str) -> Score:
    """Make a reviewer's scores current, for good, even in a finalised sitting or for an unscorable response.

    They are on the scale that `scale_for_override` gives. A score left out of `values` keeps
    its current value. A reviewer's delivery is the answer's credit, however incomplete the answer was.
    Raises `ValidationError` for a value off the scale or a missing reason.
    """
    lock_responses([response.pk])
    response.refresh_from_db()
    if response.status in Response.PENDING:
        raise ConflictError("response_pending", "The response has no result to override yet.")
    if not reason.strip():
        raise ValidationError({"reason": "An override needs a reason."})
    current = response.current_score
    scale = scale_for_override(response)
    marks = {**(current.values if current else {}), **values}
    score = Score(
        response=response, kind=Score.Kind.OVERRIDE, author=author, reason=reason.strip(), **marks, **_columns(scale)
    )
    if score.delivery is None:
        raise ValidationError({"delivery": "An override needs a delivery score."})
    score.clean()
    level = response.platform.levels_of(scale).with_cuts_of(scale).at(score.delivery)
    score.level, score.level_name = level.level, level.name
    score.completeness = current.completeness if current else None
    score.credit = current.credit if current and "delivery" not in values else score.delivery
    score.flags = current.flags if current else []
    score.save()
    _make_newest_current([response.pk], overridden=True)
    announce(Event.REVIEWED, [response.pk])
    follow_override(response)
    response.refresh_from_db()
    return score


def _machine_score(response_id: UUID, scores: Scores, levels: Levels) -> Score:
    # Placed again, because the platform may have moved a cut since the model was loaded.
    level = levels.at(scores.values["delivery"] or 0)
    return Score(
        response_id=response_id,
        model=scores.model,
        level=level.level,
        level_name=level.name,
        completeness=scores.completeness,
        credit=scores.credit,
        interval_low=scores.interval[0],
        interval_high=scores.interval[1],
        explanations={name: list(map(asdict, terms)) for name, terms in scores.explanations.items()},
        flags=[asdict(flag) for flag in scores.flags],
        **{name: scores.values[name] for name in SCORE_NAMES},
        **_columns(levels.scale),
    )


def _columns(scale: Scale) -> dict[str, Any]:
    bands = {"cuts": scale.cuts, "levels": scale.levels} | ({"names": scale.names} if scale.names else {})
    return {"scale_low": scale.low, "scale_high": scale.high, "bands": bands}


def _newest(column: str) -> Subquery:
    return Subquery(Score.objects.filter(response=OuterRef("pk")).order_by("-pk").values(column)[:1])


def _make_newest_current(response_ids: Collection[UUID], **also: Any) -> None:
    now = timezone.now()
    newest_id = Score.objects.filter(response=OuterRef(OuterRef("pk"))).order_by("-pk").values("pk")[:1]
    Response.objects.filter(pk__in=response_ids).update(
        current_score=_newest("pk"),
        **{column: _newest(column) for column in ("delivery", "level", "scale_low", "scale_high")},
        flagged=~Q(analysis_flags=[]) | Exists(Score.objects.filter(pk=Subquery(newest_id)).exclude(flags=[])),
        status=Status.SCORED,
        finished_at=Coalesce("finished_at", now),
        updated_at=now,
        **also,
    )
