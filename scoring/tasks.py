"""Celery tasks. None carries any state: each may be lost, repeated or run twice at once."""

from uuid import UUID

from django.contrib.sessions.backends.db import SessionStore

from scoring.jobs import queue
from scoring.jobs.standby import own_standby
from scoring.jobs.worker import work_once
from scoring.models import UnloggedErasure
from scoring.records import erasure, outbox
from scoring.runtime.broker import wake_worker
from scoring.runtime.celery import app
from scoring.webhooks import sender


@app.task(acks_late=True)
def analyse_next() -> None:
    with own_standby().analyser() as analyser:
        work_once(analyser)


@app.task
def send_webhooks(endpoint_id: str) -> None:
    sender.send_due(UUID(endpoint_id))


@app.task(expires=30)
def sweep() -> None:
    """Restart whatever a lost message, a dead worker or a delay left waiting."""
    if queue.has_waiting():
        wake_worker()
    for endpoint_id in sender.endpoints_with_work():
        outbox.wake_sender(endpoint_id)
    erasure.delete_unwanted_audio()
    UnloggedErasure.write_waiting()


@app.task(expires=60)
def tidy() -> None:
    erasure.expire_audio()
    erasure.empty_write_ahead_log()
    sender.prune_log()
    SessionStore.clear_expired()
