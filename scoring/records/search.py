"""Finding responses and test-takers among a million, for the API and the console."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import Any
from unicodedata import normalize
from uuid import UUID

from django.db.models import Q, QuerySet

from scoring.models import Platform, Response
from scoring.records.paging import NEWEST_FIRST

SEARCHED_TEST_TAKERS = 10_000
MOST_MATCHES = 200
SHORT_ID_LENGTH = 8
"""Pages show the end of a response's id, because its start is a time, which its neighbours share."""

_ACCENTS = re.compile("[\u0300-\u036f]")

FILTERS: dict[str, Callable[[Any], Q]] = {
    "sitting": lambda name: Q(sitting_name=name),
    "item": lambda name: Q(item=name),
    "status": lambda status: Q(status=status),
    "flagged": lambda is_flagged: Q(flagged=is_flagged),
    "overridden": lambda is_overridden: Q(overridden=is_overridden),
    "scale": lambda scale: Q(scale_low=scale.low, scale_high=scale.high),
    "level": lambda level: Q(level=level),
    "since": lambda day: Q(pk__gte=first_id_on(day)),
    "until": lambda day: Q(pk__lt=first_id_on(day, later=timedelta(days=1))),
    "changed_since": lambda moment: Q(updated_at__gte=moment),
}


def find_responses(
    platform: Platform,
    *,
    test_taker: str | None = None,
    text: str | None = None,
    among: QuerySet[Any] | None = None,
    pending: bool = False,
    **filters: Any,
) -> QuerySet[Response]:
    """The platform's responses that pass every one of `FILTERS` that is named.

    `test_taker` is an exact id, `text` is what a person typed into a search box, and `among` selects ids of this
    platform's responses.
    """
    # Each of these keeps to the platform by itself. Naming the platform beside one of them would lead the database to
    # walk through all of its responses, in order, to find a few.
    scope = []
    if test_taker is not None:
        scope.append(Q(test_taker__in=_with_id(platform, test_taker)))
    if text:
        scope.append(_matches(platform, text))
    if among is not None:
        scope.append(Q(pk__in=among))
    if pending:  # Each has a job, and that table is small.
        scope.append(Q(pk__in=platform.jobs.values("response"), status__in=Response.PENDING))
    conditions = (FILTERS[name](value) for name, value in filters.items())
    return Response.objects.filter(*scope or [Q(platform=platform)], *conditions)


def order_for(filters: dict[str, Any]) -> Sequence[str]:
    """Whoever follows changes needs the oldest first, so that a row which changes meanwhile comes again."""
    return ("updated_at", "pk") if "changed_since" in filters else NEWEST_FIRST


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
    recent = platform.test_takers.order_by("-pk").values_list("pk", "external_id")[:SEARCHED_TEST_TAKERS]
    return _with_id(platform, text) or _with_id(platform, text.strip()) or containing(text, recent)


def containing(text: str, names: Iterable[tuple[int, str]]) -> list[int]:
    """The keys of the first names that contain `text`, whatever their case and accents.

    The databases cannot do this: SQLite folds only ASCII, and PostgreSQL only what its locale knows.
    """
    sought = _fold(text.strip())
    return list(islice((key for key, name in names if sought in _fold(name)), MOST_MATCHES))


def _fold(text: str) -> str:
    return _ACCENTS.sub("", normalize("NFKD", text).casefold())


def _with_id(platform: Platform, external_id: str) -> list[int]:
    return list(platform.test_takers.filter(external_id=external_id).values_list("pk", flat=True))


def _matches(platform: Platform, text: str) -> Q:
    ids, digits = platform.responses.values_list("pk", flat=True), text.strip().lower().replace("-", "")
    theirs = Q(test_taker__in=match_test_takers(platform, text))
    if re.fullmatch("[0-9a-f]{32}", digits):
        return theirs | Q(pk__in=list(ids.filter(pk=digits)))
    if re.fullmatch(f"[0-9a-f]{{{SHORT_ID_LENGTH}}}", digits):
        return theirs | Q(pk__in=list(ids.filter(pk__endswith=digits)))  # This reads one whole index.
    return theirs
