"""Noticing a PostgreSQL that has stopped answering, and freeing the requests that wait for it.

A frozen server's kernel still acknowledges packets, and its time limits are frozen too, so neither ends a query.
A limit on our side would also end queries that are merely slow. Instead, one thread keeps asking for a trivial answer.
"""

import logging
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import Any
from weakref import WeakSet

from django.db import Error as DatabaseError
from django.db import connection
from django.db.backends.signals import connection_created

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 2
PATIENCE_SECONDS = 4
"""Less than the time allowed for connecting, so that a connection that times out counts as no answer."""

database_is_frozen = Event()
_connections: WeakSet[Any] = WeakSet()
_connections_lock = Lock()


def start() -> None:
    """Call it in the process that serves the requests."""
    if connection.vendor == "postgresql":
        connection_created.connect(_remember)
        Thread(target=_watch, daemon=True).start()


def _remember(connection: Any, **_: object) -> None:
    with _connections_lock:
        _connections.add(connection)


def _watch() -> None:
    with ThreadPoolExecutor(1) as asker, suppress(RuntimeError):  # It takes no more work once the process is exiting.
        while True:
            answer = asker.submit(_ask)
            if wait([answer], PATIENCE_SECONDS).done:
                database_is_frozen.clear()
                time.sleep(INTERVAL_SECONDS)
                continue
            logger.error("The database does not answer; requests are refused until it does")
            database_is_frozen.set()
            _disconnect_all()
            while not wait([answer], PATIENCE_SECONDS).done:
                _disconnect_all()


def _ask() -> None:
    """A refusal is an answer too: requests then fail quickly by themselves."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        connection.close()


def _disconnect_all() -> None:
    """Every waiting query then raises `OperationalError`, and its transaction is rolled back."""
    with _connections_lock:
        wrappers = list(_connections)
    for wrapper in wrappers:
        if (open_connection := wrapper.connection) is not None:
            with (
                suppress(OSError, wrapper.Database.Error),
                socket.socket(fileno=os.dup(open_connection.fileno())) as link,
            ):
                link.shutdown(socket.SHUT_RDWR)
