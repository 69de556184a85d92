"""Responses as rows of CSV or JSON Lines: each one's summary, and its metrics."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from django.db.models import F, QuerySet

from prosody_core import codec
from prosody_core.features.metrics import METRICS
from prosody_core.result import describe_metrics
from scoring.models import Response
from scoring.records.describe import Summary, for_summary
from scoring.records.paging import batches
from scoring.records.spreadsheets import csv_row

BATCH = 2000

_FIRST_COLUMNS = (
    *("id", "test_taker", "sitting", "item", "status", "reason", "model"),
    *("delivery", "fluency", "intonation", "rhythm", "level"),
    *("interval_low", "interval_high", "scale_low", "scale_high", "overridden", "finalised", "flags", "duration"),
    *("speech_seconds", "created_at", "finished_at", "updated_at", "groups", "metadata"),
)
# Columns that were added later come last, so that the others keep their positions.
_NUMBER_COLUMNS = (*METRICS, "pronunciation", "completeness", "credit")

_json = msgspec.json.Encoder()


class _StoredMetrics(msgspec.Struct):
    """The one part of the stored features that is exported."""

    metrics: dict[str, float | None]


def _for_export(rows: QuerySet[Response]) -> QuerySet[Response]:
    # A related record would point back at its response, and collecting those cycles is slow.
    return for_summary(rows).annotate(features_data=F("stored_features__data"))


def _record(response: Response) -> dict[str, Any]:
    record, stored = Summary.of(response), response.features_data  # type: ignore[attr-defined]
    record["metrics"] = stored and describe_metrics(codec.from_bytes(stored, _StoredMetrics).metrics)
    return record


def json_lines(rows: QuerySet[Response], order: Sequence[str]) -> Iterator[bytes]:
    return map(b"".join, batches(_for_export(rows), order, BATCH, _json_line))


def _json_line(response: Response) -> bytes:
    # The faster encoder does not escape U+2028 and its like, at which some readers would end the line.
    line = _json.encode(record := _record(response))
    return (line if line.isascii() else json.dumps(record).encode()) + b"\n"


def csv_lines(rows: QuerySet[Response], order: Sequence[str]) -> Iterator[str]:
    yield "\ufeff" + csv_row((*_FIRST_COLUMNS, *_NUMBER_COLUMNS))  # Without the mark, Excel does not read UTF-8.
    yield from map("".join, batches(_for_export(rows), order, BATCH, _csv_line))


def _csv_line(response: Response) -> str:
    row = _flatten(_record(response))
    # Numbers need no quoting, and the JSON encoder writes them several times as fast as the `csv` module does.
    numbers = _json.encode(list(map(row.get, _NUMBER_COLUMNS))).decode()[1:-1].replace("null", "")
    return csv_row(map(row.get, _FIRST_COLUMNS), ending=f",{numbers}\r\n")


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    row = record | (record["scores"] or {}) | (record["metrics"] or {})
    for name in ("interval", "scale"):
        row[f"{name}_low"], row[f"{name}_high"] = record[name] or (None, None)
    for name in ("groups", "metadata"):
        row[name] = _json.encode(record[name]).decode()
    row["reason"] = record["reason"] and record["reason"]["code"]
    row["overridden"] = record["override"] is not None
    row["flags"] = " ".join(flag["code"] for flag in record["flags"])
    return row
