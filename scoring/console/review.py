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

from prosody_core.model.scores import Scale
from scoring.console.models import Encounter, FormerAdmin, Membership, ReviewPolicy
from scoring.models import Platform, Rating, Response, Status
from scoring.models.ratings import Ratings
from scoring.records.ratings.raters import rater_of_login
from scoring.records.ratings.writes import add_rating, lock_existing
from scoring.records.search import newest

WINDOW = 5000
"""The queue holds the newest this many scored responses, and as many flagged ones."""
DRAWN_FROM = 25
"""Raters who work at the same time should seldom be handed the same response."""

REASONS = dict(Rating.QueuedFor.choices)
AUDIT = Rating.QueuedFor.AUDIT.value


def queues(platform: Platform, user: User) -> dict[str, QuerySet[Response]]:
    """For each of `REASONS`, what is waiting for this user."""
    policy = ReviewPolicy.of(platform)
    ratings = Rating.objects.filter(response=OuterRef("pk")).on_scale(platform.rating_scale).standing()
    enough = (
        ratings.values("response")
        .annotate(count=Count("rater", distinct=True))
        .filter(count__gte=policy.ratings_wanted)
    )
    # An admin's ratings are never blind, so having opened the score takes nothing from them.
    is_admin = user.is_superuser or platform.memberships.filter(user=user, role=Membership.Role.ADMIN).exists()
    closed = Q(skipped=True) if is_admin else Q(skipped=True) | Q(saw_score=True)
    is_open = (
        Q(current_score__isnull=False)
        & ~Q(audio_name="")
        & ~Exists(enough)
        & ~Exists(ratings.filter(rater__user=user))
        & ~Exists(Encounter.objects.filter(closed, response=OuterRef("pk"), user=user))
    )
    recent = newest(platform.responses.filter(status=Status.SCORED), WINDOW)
    pools = {
        AUDIT: recent.filter(_is_audited(policy)) if policy.audit_percent else recent.none(),
        "flagged": newest(platform.responses.filter(flagged=True), WINDOW),
        "uncertain": recent.filter(_is_uncertain(policy)),
        "boundary": recent.filter(_is_near_boundary(policy, platform.load_model().scale)),
    }
    # The audit keeps responses that were overridden: without the machine's worst errors it would flatter it.
    return {
        reason: pool.filter(is_open, Q(machine_score__isnull=False) if reason == AUDIT else Q(overridden=False))
        for reason, pool in pools.items()
    }


def waiting(platform: Platform, user: User) -> dict[str, set[UUID]]:
    return {reason: set(queue.values_list("pk", flat=True)) for reason, queue in queues(platform, user).items()}


def draw(platform: Platform, user: User, reason: str | None = None) -> UUID | None:
    """Choose the next response, and note which queue it came from.

    The reasons come up at random: none starves the others, and the order says nothing of a score.
    """
    choices = queues(platform, user)
    # The other queues leave the audit's responses to it, or it would lose its hard cases to them.
    audited = choices[AUDIT].values("pk")
    choices = {
        name: queue if reason or name == AUDIT else queue.exclude(pk__in=audited) for name, queue in choices.items()
    }
    for name in [reason] if reason else random.sample(list(choices), len(choices)):
        if candidates := list(choices[name].order_by("-pk").values_list("pk", flat=True)[:DRAWN_FROM]):
            drawn = random.choice(candidates)
            _note_encounter(drawn, user, queued_for=name)
            return drawn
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


def own_ratings(response: Response, user: User) -> Ratings:
    """On the platform's present scale, oldest first."""
    ratings = Rating.objects.filter(response=response, rater__user=user)
    return ratings.on_scale(response.platform.rating_scale).standing().order_by("pk")


def may_have_seen_score(response: Response, user: User) -> bool:
    """Of a user who is not an admin now. An admin's lists showed the score of every response that there was."""
    was_admin = FormerAdmin.objects.filter(Q(platform=response.platform) | Q(platform=None), user=user)
    return (
        response.encounters.filter(user=user, saw_score=True).exists()
        or was_admin.filter(until__gte=response.created_at).exists()
        or response.ratings.filter(rater__user=user, source=Rating.Source.CONSOLE, blind=False).exists()
    )


@transaction.atomic
def rate(response: Response, user: User, marks: Mapping[str, Any], *, sees_scores: bool) -> Rating:
    """`sees_scores`: the user's role shows them scores on other pages."""
    lock_existing([response.pk])
    platform = response.platform
    reason = response.encounters.filter(user=user).values_list("queued_for", flat=True).first()
    if not (reason or sees_scores):
        # A rater who opens a waiting response by its link cannot have chosen it by its score.
        reason = next((name for name, queue in queues(platform, user).items() if queue.filter(pk=response.pk)), "")
    return add_rating(
        response,
        rater_of_login(platform, user),
        platform.rating_scale,
        source=Rating.Source.CONSOLE,
        blind=not sees_scores and not may_have_seen_score(response, user),
        queued_for=reason or "",
        **marks,
    )


def set_skipped(response: Response, user: User, skipped: bool) -> None:
    _note_encounter(response.pk, user, skipped=skipped)


def reveal(response: Response, user: User) -> None:
    """Call it before showing anyone the score: whatever they say of the response afterwards is not blind."""
    if not response.encounters.filter(user=user, saw_score=True).exists():
        _note_encounter(response.pk, user, saw_score=True)


@transaction.atomic
def _note_encounter(response_id: UUID, user: User, **facts: object) -> None:
    lock_existing([response_id])
    Encounter.objects.update_or_create(response_id=response_id, user=user, defaults=facts)
