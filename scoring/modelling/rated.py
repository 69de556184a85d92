"""A platform's ratings, gathered by response."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from prosody_core.ratings.rated import SCORES, Rated, RatingScale
from scoring.models import Platform, Rating, StoredFeatures

T = TypeVar("T")

BATCH = 500
MOST_RATINGS = 20_000
"""Training holds every rated response's features in memory."""


def rating_scale(platform: Platform) -> RatingScale:
    return RatingScale(platform.rating_low, platform.rating_high, platform.rating_step)


def every_rating(platform: Platform) -> QuerySet[Rating]:
    # With a join instead, SQLite starts from the platform's responses, which far outnumber the ratings.
    return Rating.objects.filter(Exists(platform.responses.filter(pk=OuterRef("response"))))


def ratings_of(platform: Platform) -> QuerySet[Rating]:
    """Those on the scale that the platform now uses."""
    return every_rating(platform).filter(scale_low=platform.rating_low, scale_high=platform.rating_high)


def by_response(ratings: QuerySet[Rating], *, newest: int = MOST_RATINGS) -> dict[UUID, Rated]:
    gathered: dict[UUID, Rated] = {}
    rows = ratings.values_list("response", "response__test_taker", "response__groups", "rater", *SCORES)
    for response, test_taker, groups, rater, *values in rows.order_by("-pk")[:newest].iterator(BATCH):
        stated = {name: str(value) for name, value in groups.items() if value not in (None, "")}
        rated = gathered.setdefault(response, Rated(str(test_taker), groups=stated))
        for score, value in zip(SCORES, values, strict=True):
            if value is not None:
                rated.ratings.setdefault(score, {})[rater] = value
    return dict(sorted(gathered.items()))


def stored_features(responses: Collection[UUID]) -> Iterator[bytes | None]:
    """Each response's features, in the order given."""
    for batch in batches(responses):
        found = dict(StoredFeatures.objects.filter(pk__in=batch).values_list("pk", "data"))
        yield from map(found.get, batch)


def batches(items: Collection[T]) -> Iterator[list[T]]:
    """Lists short enough to be a query's parameters."""
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch
