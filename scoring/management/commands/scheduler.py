import logging
import os
import signal
from threading import Thread
from typing import Any

from celery.beat import Scheduler, Service
from celery.signals import worker_ready
from django.core.management import BaseCommand
from django.db import connections

from scoring.management.preflight import preflight
from scoring.runtime.celery import CHORES_QUEUE, app, run_worker
from scoring.runtime.storage import audio_storage

logger = logging.getLogger(__name__)

THREADS = 12


class Command(BaseCommand):
    help = "Run Celery beat, with a worker for all but analysis: webhooks, sweeps, retention, training and rescoring."

    def handle(self, **_: Any) -> None:
        preflight()
        _abort_unfinished_uploads()
        connections.close_all()
        worker_ready.connect(lambda **_: Thread(target=_beat, daemon=True).start(), weak=False)
        run_worker(CHORES_QUEUE, "--pool=threads", f"--concurrency={THREADS}", "--prefetch-multiplier=0")


def _abort_unfinished_uploads() -> None:
    """Earlier releases sent large files in parts. Once at each start is enough, as no more are made."""
    try:
        audio_storage().abort_unfinished_uploads()
    except OSError as error:
        logger.warning("Unfinished uploads could not be removed from the bucket", extra={"error": str(error)})


def _beat() -> None:
    try:
        Service(app, scheduler_cls=Scheduler).start()  # this scheduler keeps no file, which a kill could corrupt
    finally:
        os.kill(os.getpid(), signal.SIGTERM)  # better restarted than running on with no clock
