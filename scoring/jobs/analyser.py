"""A worker's analysis process, which keeps the speech model warm between jobs."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from django.conf import settings
from django.core.management import CommandError

from prosody_core.errors import Notice, ProsodyError
from prosody_core.result import Measurement
from prosody_core.worker import Worker, WorkerError
from scoring.jobs import child
from scoring.runtime.logs import describe_exception

logger = logging.getLogger(__name__)

LONGEST_HEARTBEAT_SECONDS = 3

TIMED_OUT = Notice("analysis_timed_out", "The analysis took too long. This is a fault of the service.")
CRASHED = Notice("analysis_crashed", "The analysis stopped unexpectedly. This is a fault of the service.")
WENT_WRONG = Notice("analysis_error", "The analysis went wrong. This is a fault of the service.")


class AnalysisError(Exception):
    def __init__(self, reason: Notice, trace: str | None = None) -> None:
        super().__init__(reason.code)
        self.reason, self.trace = reason, trace


class JobWithdrawnError(Exception):
    """The job was erased, or went to another worker."""


def new_analyser() -> Worker:
    return Worker(partial(child.prepare, settings.DETECTORS))


def check_analysis() -> None:
    """Download the model if need be, with a progress bar, and score the bundled sample in a process that then ends."""
    try:
        with new_analyser() as analyser:
            analyser.start()
    except (ProsodyError, OSError) as error:
        raise CommandError(f"The analysis cannot start. {error}") from None


def measure(analyser: Worker, request: child.Request, heartbeat: Callable[[], None]) -> Measurement:
    """Raises `AnalysisError`, or the `JobWithdrawnError` with which `heartbeat` stops the work."""
    try:
        return _run(analyser, request, heartbeat)
    except AnalysisError as error:
        if not request.analyses:
            raise
        # A fault in an optional analysis must not cost the score.
        measurement = _run(analyser, replace(request, analyses=()), heartbeat)
        logger.error("An optional analysis failed", extra={"code": error.reason.code, "exception": error.trace})
        return replace(measurement, states={"utterances": [], "error": asdict(error.reason)})


def _run(analyser: Worker, request: child.Request, heartbeat: Callable[[], None]) -> Measurement:
    try:
        return analyser.run(
            child.measure,
            request,
            settings.DETECTORS,
            seconds=settings.ANALYSIS_TIME_LIMIT,
            heartbeat=heartbeat,
            heartbeat_seconds=min(settings.JOB_LEASE_SECONDS / 3, LONGEST_HEARTBEAT_SECONDS),
        )
    except JobWithdrawnError:
        raise
    except WorkerError as error:
        raise AnalysisError(TIMED_OUT if error.code == "timed_out" else CRASHED) from None
    except Exception as error:
        raise AnalysisError(WENT_WRONG, describe_exception(error)) from None
