from collections import defaultdict

from django.db import migrations, models

BATCH = 500
RESPONSE_EVENTS = [f"response.{name}" for name in ("scored", "unscorable", "failed", "rescored", "reviewed")]
SCORES = ("delivery", "fluency", "intonation", "rhythm", "pronunciation")


def keep_endpoints_to_response_events(apps, schema_editor):  # type: ignore[no-untyped-def]
    """A receiver that asked for every event was written for responses, and would misread a sitting as one."""
    for endpoint in apps.get_model("scoring", "WebhookEndpoint").objects.all():
        endpoint.events = endpoint.events or RESPONSE_EVENTS
        endpoint.save(update_fields=["events"])


def store_finalised_results(apps, schema_editor):  # type: ignore[no-untyped-def]
    """With the figures that they had: the means of every scored response, weighed by seconds of speech."""
    final_result, responses = apps.get_model("scoring", "FinalResult"), apps.get_model("scoring", "Response").objects
    finalised = apps.get_model("scoring", "Sitting").objects.exclude(finalised_at=None).order_by("pk")
    own = ("pk", "sitting", "item", "reason_code", "reason_message", "speech_seconds", "analysis_flags")
    of_score = (*SCORES, "id", "kind", "scale_low", "scale_high", "bands", "interval_low", "interval_high", "flags")
    columns = {f"score_{name}": models.F(f"current_score__{name}") for name in of_score}
    last = 0
    while times := dict(finalised.filter(pk__gt=last).values_list("pk", "finalised_at")[:BATCH]):
        rows = defaultdict(list)
        for row in responses.filter(sitting__in=times).values(*own, **columns):
            rows[row["sitting"]].append(row)
        final_result.objects.bulk_create(
            final_result(sitting_id=pk, data=_result(rows[pk]), changed_at=time) for pk, time in times.items()
        )
        last = max(times)


def _result(rows: list[dict]) -> dict:
    rows.sort(key=lambda row: row["pk"])
    by_scale = defaultdict(list)
    for row in reversed(rows):
        if row["score_id"]:
            by_scale[row["score_scale_low"], row["score_scale_high"]].append(row)
    return {"items": list(map(_item, rows)), "by_scale": list(map(_figures, by_scale.values()))}


def _weight(row: dict) -> float:
    return row["speech_seconds"] or 1.0


def _scale(row: dict) -> dict:
    return {"low": row["score_scale_low"], "high": row["score_scale_high"], **row["score_bands"]}


def _item(row: dict) -> dict:
    item = {"name": row["item"], "weight": _weight(row), "response": str(row["pk"])}
    if not row["score_id"]:
        return item | {"state": "waived", "reason": {"code": row["reason_code"], "message": row["reason_message"]}}
    mark = {
        "scores": {name: row[f"score_{name}"] for name in SCORES},
        "credit": row["score_delivery"],
        "completeness": 1.0,
        "interval": None
        if row["score_interval_low"] is None
        else [row["score_interval_low"], row["score_interval_high"]],
        "scale": _scale(row),
        "overridden": row["score_kind"] == "override",
    }
    return item | {"state": "scored", "mark": mark, "flags": row["analysis_flags"] + row["score_flags"]}


def _figures(rows: list[dict]) -> dict:
    def mean(column: str) -> float | None:
        known = [(row[column], _weight(row)) for row in rows if row[column] is not None]
        total = sum(weight for _, weight in known)
        return round(sum(value * weight for value, weight in known) / total, 2) if known else None

    scores = {name: mean(f"score_{name}") for name in SCORES}
    levels = {"scale": _scale(max(rows, key=lambda row: row["score_id"])), "names": [], "descriptors": []}
    figures = {"scores": scores, "credit": scores["delivery"], "interval": None, "completeness": 1.0}
    return figures | {"responses": len(rows), "levels": levels}


class Migration(migrations.Migration):
    dependencies = [("scoring", "0003_final_results_and_levels")]

    operations = [
        migrations.RunPython(keep_endpoints_to_response_events, migrations.RunPython.noop),
        migrations.RunPython(store_finalised_results, migrations.RunPython.noop),
    ]
