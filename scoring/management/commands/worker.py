from argparse import SUPPRESS
from typing import Any

from celery.signals import worker_process_init
from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.db import connections

from scoring.jobs.analyser import check_analysis
from scoring.jobs.standby import own_standby
from scoring.management.arguments import positive
from scoring.management.preflight import preflight
from scoring.runtime.broker import wake_worker
from scoring.runtime.celery import ANALYSIS_QUEUE, run_worker


class Command(BaseCommand):
    help = "Run a Celery worker that analyses and scores recordings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=positive,
            default=settings.WORKERS,
            help="recordings analysed at once, each on one core (default: %(default)s)",
        )
        parser.add_argument("--analysis-checked", action="store_true", help=SUPPRESS)

    def handle(self, *, concurrency: int, analysis_checked: bool, **_: Any) -> None:
        preflight()
        if not analysis_checked:
            check_analysis()
        wake_worker()
        connections.close_all()
        worker_process_init.connect(lambda **_: own_standby().start(), weak=False)
        run_worker(ANALYSIS_QUEUE, "--pool=prefork", f"--concurrency={concurrency}")
