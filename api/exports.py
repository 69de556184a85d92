"""Responses as rows of CSV or JSON Lines: each one's summary, and its metrics."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from django.db.models import F, QuerySet

from prosody_core import codec
from prosody_core.features.metrics import METRICS
from prosody_core.result import describe_metrics
from scoring.models import Response
from scoring.records.describe import Summary, for_summary
from scoring.records.spreadsheets import as_csv, csv_rows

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


def for_export(rows: QuerySet[Response]) -> QuerySet[Response]:
    # A related record would point back at its response, and collecting those cycles is slow.
    return for_summary(rows).annotate(features_data=F("stored_features__data"))


def _record(response: Response) -> dict[str, Any]:
    record, stored = Summary.of(response), response.features_data  # type: ignore[attr-defined]
    record["metrics"] = stored and describe_metrics(codec.from_bytes(stored, _StoredMetrics).metrics)
    return record


def json_lines(batches: Iterable[list[Response]]) -> Iterator[bytes]:
    for batch in batches:
        yield b"".join(_json_line(_record(response)) for response in batch)


def _json_line(record: dict[str, Any]) -> bytes:
    # The faster encoder does not escape U+2028 and its like, at which some readers would end the line.
    line = _json.encode(record)
    return (line if line.isascii() else json.dumps(record).encode()) + b"\n"


def csv_lines(batches: Iterable[list[Response]]) -> Iterator[str]:
    yield "\ufeff" + as_csv([(*_FIRST_COLUMNS, *_NUMBER_COLUMNS)])  # Without the mark, Excel does not read UTF-8.
    for batch in batches:
        rows = [_flatten(_record(response)) for response in batch]
        starts = csv_rows(map(row.get, _FIRST_COLUMNS) for row in rows)
        yield "".join(f"{start[:-2]},{_numbers(row)}\r\n" for start, row in zip(starts, rows, strict=True))


def _numbers(row: dict[str, Any]) -> str:
    """Numbers need no quoting, and the JSON encoder writes them several times as fast as the `csv` module does."""
    return _json.encode(list(map(row.get, _NUMBER_COLUMNS))).decode()[1:-1].replace("null", "")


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
