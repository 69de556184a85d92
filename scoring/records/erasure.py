"""Erasing people's data on request, and audio when its time is up."""

import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from scoring.models import Platform, Response, Sitting, Status, TestTaker, UnloggedErasure, UnwantedAudio
from scoring.records.locks import lock_responses, lock_test_takers
from scoring.records.sittings import detach_from_result
from scoring.runtime import erasure_log
from scoring.runtime.storage import audio_storage

logger = logging.getLogger(__name__)

BATCH = 500
RETRY_PERIOD = timedelta(days=30)
"""How long the audio of a failed response is kept at least, so that the operator can have it scored."""


@transaction.atomic
def erase_test_taker(test_taker: TestTaker) -> None:
    lock_test_takers(pk=test_taker.pk)
    UnloggedErasure.add(erasure_log.taker_entry(test_taker.pk, test_taker.created_at))
    _erase(Response.objects.filter(test_taker=test_taker))
    TestTaker.objects.filter(pk=test_taker.pk).delete()


@transaction.atomic
def erase_response(response: Response) -> None:
    """A sitting or test-taker left with no response goes too, unless it holds a finalised result."""
    lock_responses([response.pk])
    detach_from_result(response)
    UnloggedErasure.add(erasure_log.response_entry(response.pk))
    _erase(Response.objects.filter(pk=response.pk))
    Sitting.objects.filter(pk=response.sitting_id, responses=None, finalised_at=None).delete()
    TestTaker.objects.filter(pk=response.test_taker_id, sittings=None).delete()


def _erase(responses: QuerySet[Response]) -> None:
    # Everything else cascades. A worker that holds one of the jobs finds its lease gone, and stores nothing.
    _discard_audio(responses.exclude(audio_name="").values_list("audio_name", flat=True))
    responses.only("pk").delete()
    transaction.on_commit(empty_write_ahead_log, robust=True)


def empty_write_ahead_log() -> None:
    """SQLite overwrites deleted rows, but its log would keep old copies of them."""
    if connection.vendor == "sqlite":
        # It holds up writers while it waits for readers, so it gives up soon. The scheduler tries again each minute.
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0.5)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _discard_audio(names: Iterable[str]) -> None:
    unwanted = UnwantedAudio.objects.bulk_create([UnwantedAudio(name=name) for name in names], ignore_conflicts=True)
    transaction.on_commit(lambda: delete_audio([audio.name for audio in unwanted]))


def delete_audio(names: list[str]) -> None:
    """Delete files that are noted as `UnwantedAudio`. If the storage is down the notes stay, for the next sweep."""
    for start in range(0, len(names), BATCH):
        batch = names[start : start + BATCH]
        try:
            audio_storage().delete_all(batch)
        except OSError:
            logger.exception("Audio could not be deleted; it will be tried again")
            return
        UnwantedAudio.objects.filter(name__in=batch).delete()


def delete_unwanted_audio() -> None:
    delete_audio(list(UnwantedAudio.objects.filter(due_at__lte=timezone.now()).values_list("name", flat=True)[:10_000]))


def expire_audio() -> None:
    """Delete audio that is past its retention. Audio that a job or a retry still needs waits for it."""
    for platform in Platform.objects.all():
        days = settings.AUDIO_RETENTION_DAYS if platform.audio_retention_days is None else platform.audio_retention_days
        if days is None:
            continue
        cutoff = timezone.now() - timedelta(days=days)
        expired = platform.responses.filter(audio_name__gt="", created_at__lte=cutoff, job=None).exclude(
            status=Status.FAILED, finished_at__gt=timezone.now() - RETRY_PERIOD
        )
        while ids := list(expired.values_list("pk", flat=True)[:BATCH]):
            with transaction.atomic():
                lock_responses(ids)
                batch = expired.filter(pk__in=ids)
                _discard_audio(batch.values_list("audio_name", flat=True))
                batch.update(audio_name="")
