"""A platform's ratings and features, gathered by response."""

from collections.abc import Collection, Iterator
from uuid import UUID

from prosody_core.ratings.rated import SCORES, Rated
from scoring.models import Platform, StoredFeatures
from scoring.models.ratings import Ratings
from scoring.records.batching import in_batches
from scoring.records.ratings.raters import distinct_names

MOST_RATINGS = 20_000
"""Training holds every rated response's features in memory."""


def by_response(platform: Platform, ratings: Ratings, *, newest: int = MOST_RATINGS) -> dict[UUID, Rated]:
    """`ratings` has at most one for each rater and response."""
    columns = ("response", "response__test_taker", "response__groups", "rater", *SCORES)
    rows = list(ratings.values_list(*columns).order_by("-pk")[:newest])
    names = distinct_names(platform)
    gathered: dict[UUID, Rated] = {}
    for response, test_taker, groups, rater, *values in rows:
        stated = {name: str(value) for name, value in groups.items() if value not in (None, "")}
        rated = gathered.setdefault(response, Rated(str(test_taker), groups=stated))
        for score, value in zip(SCORES, values, strict=True):
            if value is not None:
                rated.ratings.setdefault(score, {})[names.get(rater, str(rater))] = value
    return dict(sorted(gathered.items()))


def stored_features(responses: Collection[UUID]) -> Iterator[bytes | None]:
    """Each response's features, in the order given."""
    for batch in in_batches(responses):
        found = dict(StoredFeatures.objects.filter(pk__in=batch).values_list("pk", "data"))
        yield from map(found.get, batch)
