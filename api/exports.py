"""Responses as rows of CSV or JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from scoring.models import Response
from scoring.records.describe import summarise
from scoring.records.spreadsheets import as_csv

_COLUMNS = (
    *("id", "test_taker", "sitting", "item", "status", "reason", "model"),
    *("delivery", "fluency", "intonation", "rhythm", "level"),
    *("interval_low", "interval_high", "scale_low", "scale_high", "overridden", "finalised", "flags", "duration"),
    *("speech_seconds", "created_at", "finished_at", "updated_at", "groups", "metadata"),
)
# Columns that were added later come last, so that the others keep their positions.
_LATER_COLUMNS = ("pronunciation", "completeness", "credit")


def _record(response: Response) -> dict[str, Any]:
    from prosody_core.result import Measurement, describe_measurement

    features = response.stored_features.load() if hasattr(response, "stored_features") else None
    return summarise(response) | {"metrics": describe_measurement(Measurement(features=features))["metrics"]}


def json_lines(batches: Iterable[list[Response]]) -> Iterator[str]:
    for batch in batches:
        yield "".join(json.dumps(_record(response)) + "\n" for response in batch)


def csv_lines(batches: Iterable[list[Response]]) -> Iterator[str]:
    from prosody_core.features.metrics import METRICS

    columns = (*_COLUMNS, *METRICS, *_LATER_COLUMNS)
    yield "\ufeff" + as_csv([columns])  # without the mark, Excel does not read UTF-8
    for batch in batches:
        flat = (_flatten(_record(response)) for response in batch)
        yield as_csv([row.get(column) for column in columns] for row in flat)


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    return {
        **record,
        **(record["scores"] or {}),
        **(record["metrics"] or {}),
        **dict(zip(("interval_low", "interval_high"), record["interval"] or (), strict=False)),
        **dict(zip(("scale_low", "scale_high"), record["scale"] or (), strict=False)),
        **{name: json.dumps(record[name], ensure_ascii=False) for name in ("groups", "metadata")},
        "reason": record["reason"] and record["reason"]["code"],
        "overridden": record["override"] is not None,
        "flags": " ".join(flag["code"] for flag in record["flags"]),
    }
