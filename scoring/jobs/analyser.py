"""A worker's handle on its analysis process, which keeps the speech model warm between jobs."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from threading import Event, Lock, Thread
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from prosody_core.errors import Notice, ProsodyError
from prosody_core.result import Measurement
from prosody_core.worker import Worker, WorkerError
from scoring.jobs import child

logger = logging.getLogger(__name__)

DECODING_SECONDS = 60
SPARE_SECONDS = 30

TIMED_OUT = Notice("analysis_timed_out", "The analysis took too long. This is a fault of the service.")
CRASHED = Notice("analysis_crashed", "The analysis stopped unexpectedly. This is a fault of the service.")
WENT_WRONG = Notice("analysis_error", "The analysis went wrong. This is a fault of the service.")


class AnalysisError(Exception):
    def __init__(self, reason: Notice, trace: str | None = None) -> None:
        super().__init__(reason.code)
        self.reason, self.trace = reason, trace


class JobWithdrawnError(Exception):
    """The job was erased, or went to another worker."""


def _new_process() -> Worker:
    return Worker(partial(child.prepare, settings.DETECTORS))


def fetch_speech_model() -> None:
    """Download the model if need be, with a progress bar, and prove that it loads, without holding it here."""
    try:
        with _new_process() as process:
            process.start()
    except (ProsodyError, OSError) as error:
        raise CommandError(f"The analysis cannot start. {error}") from None


class Analyser:
    def __init__(self) -> None:
        self.process = _new_process()
        self._starting = Lock()

    def warm_up(self) -> None:
        with self._starting:
            self.process.start()

    def warm_up_in_background(self) -> None:
        def attempt() -> None:
            with suppress(Exception):  # the next job tries again, and reports it
                self.warm_up()

        Thread(target=attempt, daemon=True).start()

    def analyse(self, request: child.Request, still_wanted: Callable[[], bool]) -> tuple[Measurement, Any]:
        """The measurement, and the optional analyses' results. A thread asks `still_wanted` every few seconds."""
        duration = self.run(still_wanted, DECODING_SECONDS, child.decode, request)
        if isinstance(duration, Notice):
            return Measurement(refusal=duration), None
        # Many times what it needs, yet short enough that a hang on a usual answer frees the worker soon.
        seconds = SPARE_SECONDS + duration
        measurement, states = self.run(still_wanted, seconds, child.measure, settings.DETECTORS), None
        try:
            if request.analyses:
                states = self.run(still_wanted, seconds, child.describe_states)
        except AnalysisError as error:
            logger.error("An optional analysis failed", extra={"code": error.reason.code, "exception": error.trace})
            return measurement, {"utterances": [], "error": asdict(error.reason)}
        with suppress(AnalysisError):
            self.run(still_wanted, SPARE_SECONDS, child.forget)
        return measurement, states

    def run(self, still_wanted: Callable[[], bool], seconds: float, function: Callable, *arguments: Any) -> Any:
        seconds = min(seconds, settings.ANALYSIS_TIME_LIMIT)
        watch = _Watch(self.process, still_wanted, seconds)
        watch.start()
        try:
            value, trace = self.process.run(child.guarded, function, *arguments, seconds=seconds)
        except WorkerError as error:
            raise watch.verdict or AnalysisError(TIMED_OUT if error.code == "timed_out" else CRASHED) from None
        finally:
            watch.finished.set()
            watch.join()
            if watch.verdict:
                self.process = _new_process()
        if trace:
            raise AnalysisError(WENT_WRONG, trace)
        return value


class _Watch(Thread):
    """Keeps the lease while the process works, and ends the process once its work is no longer wanted."""

    def __init__(self, process: Worker, still_wanted: Callable[[], bool], seconds: float) -> None:
        super().__init__(daemon=True)
        self.process, self.still_wanted = process, still_wanted
        # The process's own limit starts once it has read the request, which a frozen one never does.
        self.deadline = time.monotonic() + seconds
        self.finished = Event()
        self.verdict: Exception | None = None

    def run(self) -> None:
        try:
            while not self.verdict and not self.finished.wait(min(settings.JOB_LEASE_SECONDS / 3, 3)):
                if time.monotonic() > self.deadline:
                    self.verdict = AnalysisError(TIMED_OUT)
                elif not self.still_wanted():
                    self.verdict = JobWithdrawnError()
            if self.verdict:
                self.process.close()
        finally:
            connection.close()
