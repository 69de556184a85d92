"""Keeping a worker process's analyser started, and reporting for as long as it is."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Event, Lock, Thread

from django.db import connection

from prosody_core.worker import Worker
from scoring.jobs.analyser import new_analyser
from scoring.jobs.readiness import HEARTBEAT_SECONDS, report_ready

logger = logging.getLogger(__name__)


class Standby:
    def __init__(self, analyser: Worker) -> None:
        self._analyser = analyser
        self._in_use, self._check_now = Lock(), Event()
        self._is_ready = False

    def start(self) -> None:
        Thread(target=self._keep_checking, daemon=True).start()

    @contextmanager
    def analyser(self) -> Iterator[Worker]:
        try:
            with self._in_use:
                self._start_analyser()
                yield self._analyser
        finally:
            if not self._analyser.is_running:
                self._check_now.set()  # A process that was killed is replaced before the next job needs it.

    def check(self) -> None:
        """Start the analyser unless a job has it, and report if it is ready."""
        if self._in_use.acquire(blocking=False):
            try:
                self._start_analyser()
            finally:
                self._in_use.release()
        if self._is_ready:
            report_ready()

    def _start_analyser(self) -> None:
        try:
            self._analyser.start()
        except Exception:
            self._is_ready = False
            raise
        self._is_ready = True

    def _keep_checking(self) -> None:
        while True:
            self._check_now.clear()
            try:
                self.check()
            except Exception:
                logger.exception("The worker is not ready")
            connection.close()
            self._check_now.wait(HEARTBEAT_SECONDS)


@cache
def own_standby() -> Standby:
    """The one that this worker process keeps."""
    return Standby(new_analyser())
