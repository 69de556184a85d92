"""The Celery application. `worker` consumes the analysis queue, and `scheduler` every other task."""

import os
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.schedules import crontab
from celery.signals import setup_logging
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scoring.settings")
os.environ["CELERY_SKIP_CHECKS"] = "1"  # the commands have run them
setup_logging.connect(lambda **_: None, weak=False)  # a receiver stops Celery from replacing our logging

ANALYSIS_QUEUE = "analysis"
CHORES_QUEUE = "chores"
SWEEP_SECONDS = 5

app = Celery("prosodist")
app.conf.update(
    task_default_queue=CHORES_QUEUE,
    task_routes={"scoring.tasks.analyse_next": {"queue": ANALYSIS_QUEUE}},
    task_ignore_result=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    beat_schedule={
        "sweep": {"task": "scoring.tasks.sweep", "schedule": SWEEP_SECONDS},
        "tidy": {"task": "scoring.tasks.tidy", "schedule": 60},
        "resume": {"task": "scoring.modelling.tasks.resume_runs", "schedule": 60},
        "rescore": {
            "task": "scoring.modelling.tasks.nightly_rescore",
            "schedule": crontab(hour=settings.RESCORE_HOUR, minute=0),
        },
    },
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0},
        # A busy process must not hold a message that an idle one could act on.
        worker_prefetch_multiplier=1,
    )
else:
    _folder = str(settings.DATA_DIR / "broker")
    app.conf.update(
        broker_url="filesystem://localhost",
        broker_transport="scoring.runtime.transport:Transport",
        broker_transport_options={
            "data_folder_in": _folder,
            "data_folder_out": _folder,
        },
        # With no event loop Celery acknowledges late, which would stall a limited prefetch.
        worker_prefetch_multiplier=0,
    )
app.autodiscover_tasks()


def run_worker(queue: str, *options: str) -> None:
    # Celery's warning about root concerns pickled messages, which this application does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    quiet = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    app.worker_main(
        ["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}-{os.getpid()}@%h", *quiet, *options]
    )
