"""Appending and withdrawing ratings. The API, the console and imports all come through here."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from prosody_core.ratings.rated import RatingScale
from scoring.models import Rater, Rating, Response
from scoring.records.batching import BATCH, in_batches
from scoring.records.locks import lock_test_takers


def new_rating(scale: RatingScale, **fields: Any) -> Rating:
    """Not yet stored. Raises `ValidationError` for a value off the scale."""
    rating = Rating(scale_low=scale.low, scale_high=scale.high, scale_name=scale.name, **fields)
    rating.clean()
    return rating


@transaction.atomic
def append_ratings(ratings: Sequence[Rating]) -> None:
    """Raises `Response.DoesNotExist` if one of their responses has just been erased."""
    lock_existing({rating.response_id for rating in ratings})
    Rating.objects.bulk_create(ratings, BATCH)


def add_rating(response: Response, rater: Rater, scale: RatingScale, **fields: Any) -> Rating:
    """`fields` are the scores, `source`, and any of `rater_name`, `blind`, `note` and `queued_for`."""
    rating = new_rating(scale, response=response, rater=rater, **{"rater_name": str(rater)} | fields)
    append_ratings([rating])
    return rating


def set_withdrawn(rating: Rating, withdrawn: bool) -> None:
    """A withdrawn rating stays on record and is not used. The same rater's next best one counts in its place."""
    Rating.objects.filter(pk=rating.pk).update(withdrawn_at=timezone.now() if withdrawn else None)


def lock_existing(response_ids: Collection[UUID]) -> None:
    """Lock any number of responses, in one order. Raises `Response.DoesNotExist` if one is gone."""

    def test_takers() -> list[int]:
        found = (Response.objects.filter(pk__in=batch).values_list("test_taker") for batch in in_batches(response_ids))
        return [test_taker for rows in found for (test_taker,) in rows]

    for batch in in_batches(sorted(set(test_takers()))):
        lock_test_takers(pk__in=batch)
    if len(test_takers()) < len(response_ids):
        raise Response.DoesNotExist
