"""Cursor paging. A cursor is the last row's place in the order, so a page costs the same at any depth."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from api.problems import Problem

M = TypeVar("M", bound=Model)

NEWEST_FIRST = ("-pk",)
OLDEST_FIRST = ("pk",)


def page(
    request: Request, query: dict, rows: QuerySet[M], describe: Callable[[M], Any], order: Sequence[str] = NEWEST_FIRST
) -> Response:
    """`query` is the validated `PageQuery`. `order` must end in the primary key."""
    if cursor := query.get("cursor"):
        try:
            rows = _after(rows, order, urlsafe_base64_decode(cursor).decode().split(","))
        except (ValueError, ValidationError):
            raise Problem(404, "no_such_page", "Use the `next` link of an earlier page, unchanged.") from None
    found = list(rows.order_by(*order)[: query["limit"] + 1])
    shown, link = found[: query["limit"]], None
    if len(found) > len(shown):
        cursor = urlsafe_base64_encode(",".join(_place(shown[-1], order)).encode())
        link = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
    return Response({"next": link, "results": [describe(row) for row in shown]})


def batches(rows: QuerySet[M], order: Sequence[str], size: int) -> Iterator[list[M]]:
    """Every row, with no transaction or database cursor left open while a slow client reads."""
    remaining = rows = rows.order_by(*order)
    while batch := list(remaining[:size]):
        yield batch
        remaining = _after(rows, order, _place(batch[-1], order))


def _place(row: Model, order: Sequence[str]) -> list[str]:
    return [str(getattr(row, field.lstrip("-"))) for field in order]


def _after(rows: QuerySet[M], order: Sequence[str], place: list[str]) -> QuerySet[M]:
    beyond, tied = Q(), Q()
    for field, value in zip(order, place, strict=True):
        name, direction = field.lstrip("-"), "lt" if field.startswith("-") else "gt"
        if not beyond:
            rows = rows.filter(**{f"{name}__{direction}e": value})  # implied, but it lets an index start there
        beyond |= tied & Q(**{f"{name}__{direction}": value})
        tied &= Q(**{name: value})
    return rows.filter(beyond)
