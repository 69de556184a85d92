"""Cursor paging, for the API and the console.

A cursor is the last row's place in the order, so a page costs the same at any depth, and nothing is counted. DRF's
cursor holds only the first column and an offset of up to 1,000, which fails where more rows than that share one time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Model, Q, QuerySet
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

PAGE_SIZE = 50
NEWEST_FIRST = ("-pk",)


class BadCursorError(BadRequest):
    """No page gave this cursor."""


@dataclass(frozen=True)
class Page[M: Model]:
    rows: list[M]
    next_cursor: str | None
    """None on the last page."""


def page[M: Model](
    rows: QuerySet[M], cursor: str | None, size: int = PAGE_SIZE, order: Sequence[str] = NEWEST_FIRST
) -> Page[M]:
    """The rows that follow `cursor`. `order` must end in the primary key."""
    if cursor:
        try:
            rows = _after(rows, order, urlsafe_base64_decode(cursor).decode().split(","))
        except ValueError, ValidationError:
            raise BadCursorError from None
    found = list(rows.order_by(*order)[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    return Page(found[:size], urlsafe_base64_encode(",".join(_place(found[size - 1], order)).encode()))


def batches[M: Model](
    rows: QuerySet[M], order: Sequence[str], size: int, convert: Callable[[M], Any] = lambda row: row
) -> Iterator[list[Any]]:
    """Every row, with no transaction or database cursor left open while a slow client reads.

    Each row is converted as it is read. Keeping a whole batch of records alive makes the garbage collector slow.
    """
    remaining = rows = rows.order_by(*order)
    while True:
        batch = []
        for row in remaining[:size].iterator(size):
            batch.append(convert(row))
        if batch:
            yield batch
        if len(batch) < size:
            return
        remaining = _after(rows, order, _place(row, order))


def _place(row: Model, order: Sequence[str]) -> list[str]:
    return [str(getattr(row, field.lstrip("-"))) for field in order]


def _after[M: Model](rows: QuerySet[M], order: Sequence[str], place: list[str]) -> QuerySet[M]:
    beyond, tied = Q(), Q()
    for field, value in zip(order, place, strict=True):
        name, direction = field.lstrip("-"), "lt" if field.startswith("-") else "gt"
        if not beyond:
            rows = rows.filter(**{f"{name}__{direction}e": value})  # It is implied, but lets an index start there.
        beyond |= tied & Q(**{f"{name}__{direction}": value})
        tied &= Q(**{name: value})
    return rows.filter(beyond)
