"""Accepting a recording: when `accept` returns, the audio and its record are both durable."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, IntegrityError, transaction
from django.utils import timezone

from prosody_core.task import FREE_TASK
from scoring.models import Job, Platform, Response, UnwantedAudio
from scoring.records.erasure import delete_audio
from scoring.records.errors import ConflictError
from scoring.records.locks import add_and_lock_test_taker
from scoring.runtime.broker import wake_worker

ABANDONED_AFTER = timedelta(minutes=30)


class KeyReusedError(Exception):
    """The idempotency key belongs to an upload with other content."""


def accept(
    platform: Platform, audio: File, *, test_taker: str, sitting: str = "", idempotency_key: str = "", **fields: Any
) -> tuple[Response, bool]:
    """Store and queue a recording. `fields` are the response's own, such as `item`.

    Returns the response, and whether it is new: a retry with the same `idempotency_key` gets the first one.
    """
    response = Response(platform=platform, audio_bytes=audio.size, idempotency_key=idempotency_key, **fields)
    if idempotency_key:
        response.fingerprint = _fingerprint(audio, [test_taker, sitting, _without_unset_task(fields)])
        if first := _first_upload(response):
            return first, False

    response.audio_name = f"{response.created_at:%Y-%m-%d/%H}/{response.id}"
    # Noted first, so that a kill before the commit leaves no audio that an erasure would miss.
    UnwantedAudio.objects.create(name=response.audio_name, due_at=timezone.now() + ABANDONED_AFTER)
    try:
        default_storage.save(response.audio_name, audio)
        _record(response, test_taker, sitting)
    except (OSError, DatabaseError, ConflictError) as error:
        if _may_have_committed(error):
            raise  # The sweep deletes the audio if no response was stored.
        with suppress(DatabaseError):
            delete_audio([response.audio_name])
        if idempotency_key and (first := _first_upload(response)):
            return first, False
        raise
    return response, True


def _may_have_committed(error: Exception) -> bool:
    """A lost connection leaves it open. A full disk does not, and needs its space back at once."""
    cause = error.__cause__
    is_full = getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "sqlstate", "") == "53100"
    return isinstance(error, DatabaseError) and not isinstance(error, IntegrityError) and not is_full


def _without_unset_task(fields: dict[str, Any]) -> dict[str, Any]:
    """A retry of an upload from before these fields existed must keep its fingerprint."""
    task_fields = asdict(FREE_TASK)
    return {name: value for name, value in fields.items() if name not in task_fields or value not in (None, "")}


def _fingerprint(audio: File, fields: object) -> str:
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for chunk in audio.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _first_upload(retry: Response) -> Response | None:
    # The second condition lets SQLite see that the partial index applies.
    same_key = retry.platform.responses.filter(idempotency_key=retry.idempotency_key, idempotency_key__gt="")
    first = next(iter(same_key), None) if same_key.exists() else None  # seldom there, and `exists` is cheaper
    if first and first.fingerprint != retry.fingerprint:
        raise KeyReusedError
    return first


@transaction.atomic
def _record(response: Response, test_taker: str, sitting: str) -> None:
    response.test_taker = owner = add_and_lock_test_taker(response.platform, test_taker)
    response.sitting = next(iter(owner.sittings.filter(name=sitting)), None) or owner.sittings.create(name=sitting)
    response.sitting_name = sitting
    if response.sitting.finalised_at:
        raise ConflictError("sitting_finalised", "The sitting is finalised. Send the response under a new sitting.")
    response.updated_at = timezone.now()
    response.save(force_insert=True)
    Job.objects.create(response=response, platform=response.platform)
    UnwantedAudio.objects.filter(name=response.audio_name).delete()
    wake_worker()
