"""Sittings as rows of CSV or JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse

from scoring.models import SCORE_NAMES, Platform
from scoring.records import paging
from scoring.records.describe_sittings import Sitting
from scoring.records.downloads import attachment_header
from scoring.records.sitting_assembly import assemble, find_sittings
from scoring.records.spreadsheets import as_csv

BATCH = 200

_COLUMNS = (
    *("id", "test_taker", "sitting", "status", *SCORE_NAMES, "credit", "completeness", "level", "level_name"),
    *("interval_low", "interval_high", "scale_low", "scale_high", "flags", "problems", "items"),
    *("created_at", "finalised_at", "revision"),
)


def as_json_lines_attachment(platform: Platform, filters: dict[str, Any]) -> StreamingHttpResponse:
    """`filters` are those of `find_sittings`."""
    lines = ("".join(json.dumps(record) + "\n" for record in batch) for batch in _batches(platform, filters))
    return StreamingHttpResponse(lines, "application/jsonl", headers=attachment_header("sittings.jsonl"))


def as_csv_attachment(platform: Platform, filters: dict[str, Any]) -> StreamingHttpResponse:
    heading = "\ufeff" + as_csv([_COLUMNS])  # Without the mark, Excel does not read UTF-8.
    lines = chain([heading], (as_csv(map(_row, batch)) for batch in _batches(platform, filters)))
    return StreamingHttpResponse(lines, "text/csv; charset=utf-8", headers=attachment_header("sittings.csv"))


def _batches(platform: Platform, filters: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    for sittings in paging.batches(find_sittings(platform, **filters), paging.NEWEST_FIRST, BATCH):
        yield list(map(Sitting.of, assemble(platform, sittings)))


def _row(record: dict[str, Any]) -> list[Any]:
    row = record | (record["scores"] or {})
    for name in ("interval", "scale"):
        row[f"{name}_low"], row[f"{name}_high"] = record[name] or (None, None)
    for name in ("flags", "problems"):
        row[name] = " ".join(dict.fromkeys(notice["code"] for notice in record[name]))
    items = [{name: item[name] for name in ("item", "state", "weight", "credit")} for item in record["items"]]
    row["items"] = json.dumps(items, ensure_ascii=False)
    return [row.get(column) for column in _COLUMNS]
