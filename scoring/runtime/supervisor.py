"""Keeping the service's processes running, and stopping them together."""

import logging
import os
import signal
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired

from celery.platforms import set_pdeathsig
from django.core.management import CommandError

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
RESTART_SECONDS = 2
START_SECONDS = 10


class Supervisor:
    def __init__(self, *commands: list[str]) -> None:
        self.commands = commands
        self.children: list[Popen] = []
        self.stopping = False

    def run(self) -> None:
        """Returns after Ctrl-C or SIGTERM, once every process has gone."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
                signal.signal(number, lambda *_: setattr(self, "stopping", True))
        try:
            self.children.extend(_start(command) for command in self.commands)
            self._watch()
        finally:
            self._stop()

    def _watch(self) -> None:
        began = time.monotonic()
        started = [began] * len(self.children)
        while not self.stopping:
            for index, command in enumerate(self.commands):
                status = self.children[index].poll()
                if status is None or self.stopping or time.monotonic() < started[index] + RESTART_SECONDS:
                    continue
                if status > 0 and time.monotonic() < began + START_SECONDS:
                    raise CommandError(f"The {command[0]} process could not start; the cause is above.")
                logger.error(
                    "A process stopped, and is being restarted", extra={"command": command[0], "status": status}
                )
                self.children[index], started[index] = _start(command), time.monotonic()
            time.sleep(0.2)

    def _stop(self) -> None:
        """Work that outlasts the grace is cut off; the database still holds it for the next start."""
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self.children:
            child.terminate()
        for child in self.children:
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except TimeoutExpired:
                child.kill()
                child.wait()


def _start(command: list[str]) -> Popen:
    # The child must find this copy of the package, installed or not, and nothing in the working folder.
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return Popen(
        [sys.executable, "-P", "-m", "scoring", *command],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdin=DEVNULL,
        stdout=DEVNULL,  # logs go to stderr; here Celery would only add its own advice about Ctrl-C
        preexec_fn=lambda: set_pdeathsig("SIGTERM"),  # on Linux, it cannot outlive even a killed supervisor
    )
