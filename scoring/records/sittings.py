"""A sitting's combined scores, and finalising it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from prosody_core.model.scores import Scale
from scoring.models import SCORE_NAMES, Response, Score, Sitting
from scoring.records.errors import ConflictError
from scoring.records.locks import lock_test_takers

UNMEASURED_SECONDS = 1.0
"""The weight of a response that a reviewer scored although no speech was measured in it."""


@dataclass(frozen=True)
class Combined:
    values: dict[str, float | None]
    level: float
    scale: Scale
    responses: int


def combine(responses: Iterable[Response]) -> list[Combined]:
    """The current scores' means, weighed by seconds of speech: one for each scale, as scales never mix.

    Select the responses' `current_score`.
    """
    by_scale: dict[tuple[float, float], list[tuple[Score, float]]] = defaultdict(list)
    for response in responses:
        if score := response.current_score:
            by_scale[score.scale_low, score.scale_high].append((score, response.speech_seconds or UNMEASURED_SECONDS))
    return [_combine(weighed) for weighed in by_scale.values()]


def _combine(weighed: list[tuple[Score, float]]) -> Combined:
    values = {name: _mean([(getattr(score, name), weight) for score, weight in weighed]) for name in SCORE_NAMES}
    scale = max((score for score, _ in weighed), key=lambda score: score.pk).scale
    return Combined(values, scale.level(values["delivery"] or 0), scale, len(weighed))


def _mean(weighed: list[tuple[float | None, float]]) -> float | None:
    known = [(value, weight) for value, weight in weighed if value is not None]
    if not known:
        return None
    return round(sum(value * weight for value, weight in known) / sum(weight for _, weight in known), 2)


@transaction.atomic
def finalise(sitting: Sitting) -> None:
    """From now on it takes no uploads, and only an override changes its scores. Doing it twice changes nothing."""
    lock_test_takers(pk=sitting.test_taker_id)
    sitting.refresh_from_db()
    if sitting.finalised_at:
        return
    if sitting.responses.filter(status__in=Response.PENDING).exists():
        raise ConflictError("sitting_pending", "Some of the sitting's responses have no result yet. Wait for them.")
    sitting.finalised_at = timezone.now()
    sitting.save(update_fields=["finalised_at"])
    sitting.responses.update(updated_at=sitting.finalised_at)
