"""The review queue, and keeping ratings blind.

The queue is a query, not a table, so it follows every rescoring, override and erasure by itself.
"""

import random
from collections.abc import Mapping
from itertools import pairwise
from statistics import median
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import CharField, Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast, Right
from django.db.models.lookups import GreaterThan, LessThanOrEqual
from django.utils import timezone

from prosody_core.model.scores import Scale
from scoring.console.models import Encounter, ReviewPolicy
from scoring.models import Platform, Rating, Response, Status
from scoring.records.locks import lock_responses
from scoring.records.search import newest

WINDOW = 5000
"""The queue holds the newest this many scored responses, and as many flagged ones."""
DRAWN_FROM = 25
"""Raters who work at the same time should seldom be handed the same response."""

REASONS = {"flagged": "Flagged", "uncertain": "Uncertain", "boundary": "Near a boundary", "audit": "Random audit"}


def queues(platform: Platform, user: User) -> dict[str, QuerySet[Response]]:
    """For each of `REASONS`, what is waiting for this user."""
    policy = ReviewPolicy.of(platform)
    ratings = Rating.objects.filter(response=OuterRef("pk"), **_scale_of(platform))
    enough = ratings.values("response").annotate(count=Count("pk")).filter(count__gte=policy.ratings_wanted)
    is_open = (
        Q(overridden=False, current_score__isnull=False)
        & ~Q(audio_name="")
        & ~Exists(enough)
        & ~Exists(ratings.filter(rater=user.get_username()))
        & ~Exists(Encounter.objects.filter(response=OuterRef("pk"), user=user))
    )
    recent = newest(platform.responses.filter(status=Status.SCORED), WINDOW)
    pools = {
        "flagged": newest(platform.responses.filter(flagged=True), WINDOW),
        "uncertain": recent.filter(_is_uncertain(policy)),
        "boundary": recent.filter(_is_near_boundary(policy, platform.load_model().scale)),
        "audit": recent.filter(_is_audited(policy)) if policy.audit_percent else recent.none(),
    }
    return {reason: pool.filter(is_open) for reason, pool in pools.items()}


def waiting(platform: Platform, user: User) -> dict[str, set[UUID]]:
    return {reason: set(queue.values_list("pk", flat=True)) for reason, queue in queues(platform, user).items()}


def draw(platform: Platform, user: User, reason: str | None = None) -> UUID | None:
    """The reasons come up at random: none starves the others, and the order says nothing of a score."""
    choices = [queue for name, queue in queues(platform, user).items() if reason in (None, name)]
    for queue in random.sample(choices, len(choices)):
        if candidates := list(queue.order_by("-pk").values_list("pk", flat=True)[:DRAWN_FROM]):
            return random.choice(candidates)
    return None


def _is_uncertain(policy: ReviewPolicy) -> GreaterThan:
    width = F("current_score__interval_high") - F("current_score__interval_low")
    return GreaterThan(width, (F("scale_high") - F("scale_low")) * (policy.uncertain_percent / 100))


def _is_near_boundary(policy: ReviewPolicy, scale: Scale) -> Q:
    level_width = median(upper - lower for lower, upper in pairwise((scale.low, *scale.cuts, scale.high)))
    margin = level_width * policy.boundary_percent / 100
    near = Q(pk__in=[])
    for cut in scale.cuts:
        near |= Q(delivery__gt=cut - margin, delivery__lt=cut + margin)
    return near & Q(scale_low=scale.low, scale_high=scale.high)


def _is_audited(policy: ReviewPolicy) -> LessThanOrEqual:
    """An id ends in random digits, so the draw is fair, and the same every time that it is made."""
    highest = round(0x1000 * policy.audit_percent / 100) - 1
    return LessThanOrEqual(Right(Cast("pk", CharField()), 3), f"{highest:03x}")


def _scale_of(platform: Platform) -> dict[str, Any]:
    return {"scale_low": platform.rating_low, "scale_high": platform.rating_high}


def own_rating(response: Response, user: User) -> Rating | None:
    return response.ratings.filter(rater=user.get_username(), **_scale_of(response.platform)).first()


def has_seen_score(response: Response, user: User) -> bool:
    return response.encounters.filter(user=user, saw_score=True).exists()


@transaction.atomic
def rate(response: Response, user: User, marks: Mapping[str, Any], *, sees_scores: bool) -> None:
    """Add the user's rating, or replace it. `sees_scores`: their role shows them scores on other pages."""
    _lock(response)
    blind = not sees_scores and not has_seen_score(response, user)
    response.ratings.update_or_create(
        rater=user.get_username(),
        **_scale_of(response.platform),
        defaults={**marks, "user": user, "source": Rating.Source.CONSOLE, "blind": blind, "created_at": timezone.now()},
    )


@transaction.atomic
def skip(response: Response, user: User) -> None:
    _lock(response)
    response.encounters.get_or_create(user=user)


@transaction.atomic
def reveal(response: Response, user: User) -> None:
    """Call it before showing a rater the score: whatever they say of the response afterwards is not blind."""
    _lock(response)
    response.encounters.update_or_create(user=user, defaults={"saw_score": True})


def _lock(response: Response) -> None:
    """Raises `Response.DoesNotExist` if it has just been erased."""
    lock_responses([response.pk])
    response.refresh_from_db(fields=["status"])
