from argparse import SUPPRESS
from typing import Any

from celery.signals import worker_process_init
from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.db import connections

from scoring.jobs import queue
from scoring.jobs.analyser import fetch_speech_model, warm_up_in_background
from scoring.management.arguments import positive
from scoring.runtime.celery import ANALYSIS_QUEUE, run_worker
from scoring.runtime.health import preflight


class Command(BaseCommand):
    help = "Run a Celery worker that analyses and scores recordings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=positive,
            default=settings.WORKERS,
            help="recordings analysed at once, each on one core (default: %(default)s)",
        )
        parser.add_argument("--model-fetched", action="store_true", help=SUPPRESS)

    def handle(self, *, concurrency: int, model_fetched: bool, **_: Any) -> None:
        preflight()
        if not model_fetched:
            fetch_speech_model()
        queue.wake_worker()
        connections.close_all()
        worker_process_init.connect(lambda **_: warm_up_in_background(), weak=False)
        run_worker(ANALYSIS_QUEUE, "--pool=prefork", f"--concurrency={concurrency}")
