"""A page of a list, as the API gives it."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import Model, QuerySet
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from scoring.records import paging
from scoring.records.paging import NEWEST_FIRST


def page[M: Model](
    request: Request, query: dict, rows: QuerySet[M], describe: Callable[[M], Any], order: Sequence[str] = NEWEST_FIRST
) -> Response:
    """`query` is the validated `PageQuery`, and `describe` is a serializer's `of`."""
    found = paging.page(rows, query.get("cursor"), query["limit"], order)
    link = found.next_cursor and replace_query_param(request.build_absolute_uri(), "cursor", found.next_cursor)
    return Response({"next": link, "results": [describe(row) for row in found.rows]})
