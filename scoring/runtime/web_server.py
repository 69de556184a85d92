"""gunicorn, set up so that slow clients cannot use up its threads.

Each busy connection has a thread of its own, which only reads and writes. The application limits how many requests it
works on at once.
"""

import resource
import socket
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from gunicorn.app.base import BaseApplication
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker

from scoring.runtime import watchdog

BUSY_CONNECTIONS = 1000
IDLE_CONNECTIONS = 1000
OPEN_FILES = 8192
"""A connection may need a socket, a selector and a temporary file. The usual limit is 1,024, and 256 on macOS."""
STALL_SECONDS = 30
"""A client that sends or reads nothing for this long, in the middle of a request, is dropped."""


class _TimedSocket(socket.socket):
    def setblocking(self, flag: bool) -> None:
        self.settimeout(STALL_SECONDS if flag else 0)


class TimedWorker(ThreadWorker):
    def handle(self, conn: TConn) -> Any:
        if not isinstance(conn.sock, _TimedSocket):
            conn.sock = _TimedSocket(fileno=conn.sock.detach())
        is_kept = super().handle(conn)
        if not is_kept:
            # gunicorn would wait for the client's goodbye in its main loop, which accepts nobody meanwhile.
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return is_kept


class WebServer(BaseApplication):
    def __init__(self, application: str, address: str) -> None:
        self.application, self.address = application, address
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self.address,
            "workers": settings.WEB_WORKERS,
            "worker_class": TimedWorker,
            "threads": BUSY_CONNECTIONS,
            "worker_connections": BUSY_CONNECTIONS + IDLE_CONNECTIONS,
            "preload_app": True,
            "keepalive": 75,
            "graceful_timeout": 5,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "logconfig_dict": settings.LOGGING,
            "post_worker_init": _prepare_process,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return import_string(self.application)


def _prepare_process(worker: TimedWorker) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < OPEN_FILES else OPEN_FILES, hard))
    watchdog.start()
