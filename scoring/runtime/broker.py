"""Waking the workers. The database holds the work itself, so a lost message only delays it until the next sweep."""

import logging
import time
from functools import partial

from django.db import transaction

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 2
_paused_until = 0.0


def wake(task: str, *args: object) -> None:
    """Send a task, by name, once the current transaction commits. A broker that is down is no error."""
    transaction.on_commit(partial(_send, task, args))


def wake_worker() -> None:
    wake("scoring.tasks.analyse_next")


def _send(task: str, args: tuple[object, ...]) -> None:
    from scoring.runtime.celery import app  # Celery is slow to import, and most commands send nothing.

    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        app.send_task(task, args, retry=False, ignore_result=True)
    except Exception as error:  # each transport has its own, and the work is already safe
        _paused_until = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
        logger.warning(
            "The broker is unreachable; work waits for the next sweep", extra={"error": type(error).__name__}
        )
