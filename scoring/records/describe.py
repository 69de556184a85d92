"""Responses and scores as plain data, for the API, exports and webhooks."""

from datetime import datetime
from typing import Any

from scoring.models import Response, Score

SUMMARY_RELATIONS = ("test_taker", "sitting", "current_score")
RESULT_RELATIONS = (*SUMMARY_RELATIONS, "stored_analysis", "stored_features")


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z") if moment else None


def describe_score(score: Score | None) -> dict[str, Any]:
    if score is None:
        return dict.fromkeys(("model", "scores", "completeness", "credit", "scale", "level", "interval", "override"))
    is_override = score.kind == Score.Kind.OVERRIDE
    return {
        "model": score.model or None,
        "scores": score.values,
        "completeness": score.completeness,
        "credit": score.credit,
        "scale": [score.scale_low, score.scale_high],
        "level": whole_if_possible(score.level),
        "interval": score.interval,
        "override": {"author": score.author, "reason": score.reason} if is_override else None,
    }


def whole_if_possible(level: float) -> float:
    return int(level) if level == int(level) else level


def summarise(response: Response) -> dict[str, Any]:
    """What can be said without opening the analysis. Select `SUMMARY_RELATIONS`."""
    return {
        "id": str(response.id),
        "test_taker": response.test_taker.external_id,
        "sitting": response.sitting.name or None,
        "item": response.item or None,
        "status": response.status,
        "reason": {"code": response.reason_code, "message": response.reason_message} if response.reason_code else None,
        **describe_score(response.current_score),
        "flags": response.flags,
        "duration": response.duration,
        "speech_seconds": response.speech_seconds,
        "finalised": response.sitting.finalised_at is not None,
        "has_audio": bool(response.audio_name),
        "groups": response.groups,
        "metadata": response.metadata,
        "created_at": timestamp(response.created_at),
        "finished_at": timestamp(response.finished_at),
        "updated_at": timestamp(response.updated_at),
    }


def describe_result(response: Response) -> dict[str, Any]:
    """The whole result: the library's fields and the service's own. Select `RESULT_RELATIONS`."""
    from prosody_core.result import Measurement, describe_measurement

    stored = getattr(response, "stored_analysis", None) if response.analysis_version else None
    return {
        **summarise(response),
        "explanations": response.current_score.explanations if response.current_score else None,
        **describe_measurement(response.load_measurement() if stored else Measurement()),
        "analyses": stored.states if stored else None,
    }
