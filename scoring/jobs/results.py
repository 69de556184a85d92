"""Storing what came of a job. Only the holder of its lease can, and only once."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from prosody_core.errors import Notice
from prosody_core.model.scores import Scale, Scores
from prosody_core.result import Measurement, Result
from prosody_core.versions import ANALYSIS_VERSION
from scoring.jobs.queue import held
from scoring.models import Event, Job, Response, Status, StoredAnalysis, StoredFeatures
from scoring.records.history import append_score
from scoring.records.locks import lock_responses
from scoring.records.outbox import announce


@transaction.atomic
def complete(job: Job, result: Result, scale: Scale) -> None:
    measurement, verdict = result.measurement, result.verdict
    response = _close(job)
    if response is None:
        return
    if isinstance(verdict, Scores):
        _store(response, measurement)
        append_score(response, verdict, scale)
    elif response.status == Status.SCORED:
        # A score that has been given out is not withdrawn by a machine: the doubt goes to a reviewer.
        flags = [flag for flag in response.analysis_flags if flag["code"] != verdict.code] + [asdict(verdict)]
        _update(response, analysis_version=ANALYSIS_VERSION, analysis_flags=flags, flagged=True)
    else:
        _store(response, measurement)
        _end_without_score(response, Status.UNSCORABLE, verdict)


@transaction.atomic
def fail(job: Job, reason: Notice) -> None:
    """Give up. A response that already has a result keeps it."""
    response = _close(job)
    if response and response.status in Response.PENDING:
        _end_without_score(response, Status.FAILED, reason)


def _close(job: Job) -> Response | None:
    lock_responses([job.response_id])
    deleted, _ = held(job).delete()
    return Response.objects.select_related("sitting").get(pk=job.response_id) if deleted else None


def _store(response: Response, measurement: Measurement) -> None:
    analysis, features, refusal = measurement.analysis, measurement.features, measurement.refusal
    StoredAnalysis(
        response=response,
        version=ANALYSIS_VERSION,
        data=analysis.to_bytes() if analysis else None,
        refusal=asdict(refusal) if refusal else None,
        states=measurement.states,
    ).save()
    if features and not refusal:
        StoredFeatures(response=response, version=features.version, data=features.to_bytes()).save()
    else:
        StoredFeatures.objects.filter(response=response).delete()
    if response.sitting.finalised_at or response.overridden:
        # Its length and flags were issued with a score that no machine may change.
        _update(response, analysis_version=ANALYSIS_VERSION)
        return
    flags = [asdict(flag) for flag in analysis.flags] if analysis else []
    _update(
        response,
        analysis_version=ANALYSIS_VERSION,
        duration=round(analysis.duration, 2) if analysis else None,
        speech_seconds=round(features.speech_seconds, 2) if features else None,
        analysis_flags=flags,
        flagged=bool(flags),
    )


def _end_without_score(response: Response, status: Status, reason: Notice) -> None:
    if response.sitting.finalised_at:
        return
    finished_at = response.finished_at or timezone.now()
    _update(response, status=status, reason_code=reason.code, reason_message=reason.message, finished_at=finished_at)
    if status != response.status:
        announce(Event(f"response.{status}"), [response.pk])


def _update(response: Response, **fields: Any) -> None:
    Response.objects.filter(pk=response.pk).update(updated_at=timezone.now(), **fields)
