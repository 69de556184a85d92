from typing import Any

from celery.beat import EmbeddedService
from celery.signals import worker_ready
from django.core.management import BaseCommand
from django.db import connections

from scoring.celery import CHORES_QUEUE, app, run_worker
from scoring.health import preflight

THREADS = 12


class Command(BaseCommand):
    help = "Run Celery beat, with a worker for all but analysis: webhooks, sweeps, retention, training and rescoring."

    def handle(self, **_: Any) -> None:
        preflight()
        connections.close_all()
        worker_ready.connect(lambda **_: EmbeddedService(app, thread=True).start(), weak=False)
        run_worker(CHORES_QUEUE, "--pool=threads", f"--concurrency={THREADS}", "--prefetch-multiplier=0")
