"""The application as `prosodist web` serves it: Django gets one of its few threads only when a request has arrived.

The server's own thread, of which there is one for each connection, waits for the client in both directions.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from tempfile import SpooledTemporaryFile
from threading import Semaphore
from typing import IO, Any

from django.conf import settings
from django.db import close_old_connections

from api import wsgi
from api.monitoring import UNREAD_BODY
from api.parsers import MAX_UPLOAD_BYTES, refuse_if_large
from api.problems import Problem
from prosody_core.audio.formats import MAX_BYTES

IN_MEMORY_BYTES = 512 * 1024
"""A longer body goes to a temporary file with no name, so that a kill leaves nobody's voice on the disk."""
CHUNK_BYTES = 64 * 1024

_threads = ThreadPoolExecutor(settings.WEB_THREADS)
_room = Semaphore(settings.WEB_THREADS * MAX_UPLOAD_BYTES // CHUNK_BYTES)
"""The chunks that the temporary files may hold together. A body arrives before its sender's key is checked."""


def application(environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
    with ExitStack() as held, SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
        try:
            # Django reads no body without a length, which a chunked request lacks.
            environ["CONTENT_LENGTH"] = str(_receive(environ, body, held))
        except Problem as problem:
            environ[UNREAD_BODY], environ["CONTENT_LENGTH"] = problem, "0"
            with suppress(OSError):  # On a full disk, closing it would fail on what it still has to write.
                body.close()
        environ["wsgi.input"] = body
        if environ["PATH_INFO"].rstrip("/") == "/healthz":
            return wsgi.application(environ, start_response)  # It must answer even when every thread is taken.
        response = _threads.submit(wsgi.application, environ, start_response).result()
    return _stream(response) if getattr(response, "streaming", False) else response


def _receive(environ: dict[str, Any], body: IO[bytes], held: ExitStack) -> int:
    """Copy the request's body, and return its length. `held` gives back the room that it takes. Raises `Problem`."""
    declared, received = int(environ.get("CONTENT_LENGTH") or 0), 0
    allowance = MAX_UPLOAD_BYTES - MAX_BYTES
    refuse_if_large(declared - allowance)
    try:
        while chunk := _read(environ["wsgi.input"]):
            received += len(chunk)
            refuse_if_large(received - allowance)
            if received > IN_MEMORY_BYTES:
                if not _room.acquire(blocking=False):
                    raise Problem(503, "storage_unavailable", "Too many large uploads are arriving. Try again.")
                held.callback(_room.release)
            body.write(chunk)
        body.seek(0)
    except OSError:
        raise Problem(503, "storage_unavailable", "The server's temporary folder is full. Try again.") from None
    if received < declared:
        raise Problem(400, "malformed_request", "The request was cut off before its end.")
    return received


def _read(client: IO[bytes]) -> bytes:
    try:
        return client.read(CHUNK_BYTES)
    except TimeoutError:
        raise Problem(408, "request_timeout", "The rest of the request did not arrive. Send it again.") from None
    except OSError:
        raise Problem(400, "malformed_request", "The request was cut off, or its chunks cannot be read.") from None


def _stream(response: Any) -> Iterator[bytes]:
    """Each piece is made in one of Django's threads, as only they may hold database connections."""
    pieces = iter(response)

    def make_piece() -> bytes | None:
        close_old_connections()
        return next(pieces, None)

    with closing(response):
        while (piece := _threads.submit(make_piece).result()) is not None:
            yield piece
