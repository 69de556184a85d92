"""Finding things among a million responses. Each look-up follows an index or stays within a fixed window."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from scoring.models import Platform

SEARCHED_TEST_TAKERS = 10_000
MOST_MATCHES = 200


def first_id_on(day: date, *, later: timedelta = timedelta()) -> UUID:
    """A response's id starts with its time of upload, so a range of days is a range of every index."""
    seconds = datetime.combine(day, time.min, UTC).timestamp() + later.total_seconds()
    return UUID(int=max(int(seconds * 1000), 0) << 80)


def newest(rows: QuerySet[Any], count: int) -> QuerySet[Any]:
    """The newest rows, as a range of keys that can be filtered further."""
    edge = list(rows.order_by("-pk").values_list("pk", flat=True)[count : count + 1])
    return rows.filter(pk__gt=edge[0]) if edge else rows


def match_test_takers(platform: Platform, text: str) -> list[int]:
    """Whoever has exactly this id; failing that, recent test-takers whose id contains it."""
    everyone = platform.test_takers.values_list("pk", flat=True)
    if exact := list(everyone.filter(external_id=text)):
        return exact
    similar = newest(everyone, SEARCHED_TEST_TAKERS).filter(external_id__icontains=text.strip())
    return list(similar.order_by("-pk")[:MOST_MATCHES])


def response_with_id(platform: Platform, text: str) -> UUID | None:
    try:
        return platform.responses.filter(pk=UUID(text.strip())).values_list("pk", flat=True).first()
    except ValueError:
        return None
