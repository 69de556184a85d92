"""Importing ratings from a spreadsheet: all of the file, or none of it."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from prosody_core.errors import InputError
from prosody_core.ratings.columns import RATER_ALIASES, SPEAKER_ALIASES, RatingColumns
from prosody_core.ratings.rated import SCORES, RatingScale
from prosody_core.ratings.tables import Row, Table, read_table
from scoring.modelling.rated import batches, rating_scale, ratings_of
from scoring.models import Platform, Rating, Response
from scoring.records.locks import lock_test_takers

MOST_ROWS = 50_000
LONGEST_NAME = 100

_ALIASES = {"response_id": "response", "id": "response"} | dict.fromkeys(SPEAKER_ALIASES, "test_taker") | RATER_ALIASES

Marks = dict[tuple[UUID, str], dict[str, float]]
"""For each response and rater, the scores given."""


@dataclass(frozen=True)
class ImportSummary:
    added: int
    changed: int
    unchanged: int
    unrated_rows: int
    lowest: float
    highest: float
    scale: RatingScale

    def __str__(self) -> str:
        skipped = f" Rows with no rating, passed over: {self.unrated_rows:,}." if self.unrated_rows else ""
        return (
            f"Ratings: {self.added:,} added, {self.changed:,} changed, {self.unchanged:,} already there. "
            f"They run from {self.lowest:g} to {self.highest:g}, on the scale of {self.scale}.{skipped}"
        )


def import_ratings(
    platform: Platform,
    data: bytes | Path,
    *,
    name: str | None = None,
    rater: str | None = None,
    delivery: str | None = None,
    groups: Sequence[str] = (),
) -> ImportSummary:
    """Store a CSV's ratings on the platform's scale, replacing what the same rater said of the same response.

    `rater` is for rows that name none. `delivery` and `groups` name columns with unusual headings.
    Raises `InputError`, naming the lines at fault.
    """
    table = read_table(data, required=[("response", "test_taker")], aliases=_ALIASES, name=name)
    if len(table.rows) > MOST_ROWS:
        raise InputError(f"{table.name} has more than {MOST_ROWS:,} rows; split it")
    scale = rating_scale(platform)
    columns = RatingColumns.find(table, scale=scale, delivery=delivery, groups=groups)
    if not any(score == "delivery" for score, _ in columns.ratings.values()):
        raise InputError(f"{table.name} needs a column called rating")
    if not rater and "rater" not in table.columns and not all(who for _, who in columns.ratings.values()):
        raise InputError(f"{table.name} needs a column called rater, or else say whose ratings these are")
    marks, stated_groups, unrated_rows = _read(platform, table, columns, rater or "")
    if not marks:
        raise InputError(f"{table.name} holds no ratings")
    with transaction.atomic():
        _lock(table, {response for response, _ in marks})
        added, changed = _store(platform, marks)
        _add_groups(stated_groups)
    given = [values["delivery"] for values in marks.values()]
    return ImportSummary(added, changed, len(marks) - added - changed, unrated_rows, min(given), max(given), scale)


def _read(
    platform: Platform, table: Table, columns: RatingColumns, usual_rater: str
) -> tuple[Marks, dict[UUID, dict[str, str]], int]:
    find = _by_id(platform, table) if "response" in table.columns else _by_test_taker(platform, table)
    spellings = {name.casefold(): name for name in ratings_of(platform).values_list("rater", flat=True).distinct()}
    marks: Marks = {}
    groups: dict[UUID, dict[str, str]] = defaultdict(dict)

    def read_row(row: Row) -> bool:
        by_rater: dict[str, dict[str, float]] = defaultdict(dict)
        for given in columns.read_marks(row, usual_rater):
            rater = given.rater or row.required("rater")
            by_rater[spellings.setdefault(rater.casefold(), rater)] |= given.values
        if not by_rater:
            return False
        response, stated = find(row), columns.read_groups(row)
        if any(len(name) > LONGEST_NAME for name in (*by_rater, *stated, *stated.values())):
            raise InputError(f"a rater's or a group's name is longer than {LONGEST_NAME} characters")
        for rater, values in by_rater.items():
            if "delivery" not in values:
                raise InputError(f"{rater} rates {' and '.join(values)} but not delivery")
            if marks.setdefault((response, rater), values) != values:
                raise InputError(f"an earlier row has another rating of this response by {rater}")
        if stated:
            groups[response] |= stated
        return True

    return marks, groups, table.parse(read_row).count(False)


def _by_id(platform: Platform, table: Table) -> Callable[[Row], UUID]:
    ids = {}
    for row in table.rows:
        with suppress(ValueError):
            ids[row.line] = UUID(row.text("response"))
    known = {
        pk
        for batch in batches(ids.values())
        for pk in platform.responses.filter(pk__in=batch).values_list("pk", flat=True)
    }

    def find(row: Row) -> UUID:
        if ids.get(row.line) not in known:
            raise InputError(f"{platform} has no response with the id {row.required('response')[:40]!r}")
        return ids[row.line]

    return find


def _by_test_taker(platform: Platform, table: Table) -> Callable[[Row], UUID]:
    lookups = {"test_taker": "test_taker__external_id", "item": "item", "sitting": "sitting__name"}
    lookups = {column: lookup for column, lookup in lookups.items() if column in table.columns}
    responses = defaultdict(list)
    for batch in batches({row.text("test_taker") for row in table.rows}):
        theirs = Response.objects.filter(test_taker__platform=platform, test_taker__external_id__in=batch)
        for pk, *key in theirs.values_list("pk", *lookups.values()):
            responses[tuple(key)].append(pk)

    def find(row: Row) -> UUID:
        matches = responses[tuple(map(row.text, lookups))]
        if len(matches) != 1:
            advice = "; add a column called response, item or sitting" if matches else ""
            raise InputError(f"{len(matches) or 'no'} responses have this {' and '.join(lookups)}{advice}")
        return matches[0]

    return find


def _lock(table: Table, responses: set[UUID]) -> None:
    def owners() -> list[int]:
        found = (Response.objects.filter(pk__in=batch).values_list("test_taker") for batch in batches(responses))
        return [test_taker for rows in found for (test_taker,) in rows]

    for batch in batches(sorted(set(owners()))):
        lock_test_takers(pk__in=batch)
    if len(owners()) < len(responses):
        raise InputError(f"A response in {table.name} has just been erased. Import the file again to see which.")


def _store(platform: Platform, marks: Marks) -> tuple[int, int]:
    """Returns how many ratings were added, and how many changed."""
    scale = {"scale_low": platform.rating_low, "scale_high": platform.rating_high}
    added = changed = 0
    for batch in batches(marks):
        earlier = Rating.objects.filter(response__in={response for response, _ in batch}, **scale)
        stored = {(rating.response_id, rating.rater): rating.values for rating in earlier}
        ratings = []
        for response, rater in batch:
            before = stored.get((response, rater))
            values = {**(before or {}), **marks[response, rater]}
            if values != before:
                ratings.append(Rating(response_id=response, rater=rater, source=Rating.Source.CSV, **values, **scale))
                added, changed = added + (before is None), changed + (before is not None)
        Rating.objects.bulk_create(
            ratings,
            update_conflicts=True,
            unique_fields=["response", "rater", *scale],
            update_fields=[*SCORES, "source", "blind"],
        )
    return added, changed


def _add_groups(stated: dict[UUID, dict[str, str]]) -> None:
    for batch in batches(stated):
        same_groups = defaultdict(list)
        for pk, groups in Response.objects.filter(pk__in=batch).values_list("pk", "groups"):
            if (merged := groups | stated[pk]) != groups:
                same_groups[json.dumps(merged)].append(pk)
        for groups, responses in same_groups.items():
            Response.objects.filter(pk__in=responses).update(groups=json.loads(groups), updated_at=timezone.now())
