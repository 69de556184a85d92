"""One HTTP POST to a vetted address. It follows no redirect, uses no proxy and reads no body."""

import socket
import ssl
import time
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection
from threading import Timer
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from django.utils.http import parse_http_date

from scoring.webhooks.destinations import vetted_addresses

CONNECT_SECONDS = 5
TIMEOUT_SECONDS = 15


class Reply(NamedTuple):
    status: int
    wait_seconds: float | None
    """How long its Retry-After header asks us to wait."""


@cache
def tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


def post(url: str, body: bytes, headers: dict[str, str]) -> Reply:
    parts = urlsplit(url)
    host, is_tls = parts.hostname or "", parts.scheme == "https"
    port = parts.port or (443 if is_tls else 80)
    plain = _connect(vetted_addresses(host, port, parts.scheme), port)
    plain.settimeout(TIMEOUT_SECONDS)
    # A socket's timeout restarts with each byte, so alone it would let a receiver hold us for ever.
    with plain, plain.dup() as handle, closing(HTTPConnection(host, port)) as connection:
        deadline = Timer(TIMEOUT_SECONDS, _cut_off, [handle])
        deadline.start()
        try:
            connection.sock = tls_context().wrap_socket(plain, server_hostname=host) if is_tls else plain
            target = urlunsplit(("", "", parts.path or "/", parts.query, ""))
            connection.request("POST", target, body, {"Host": parts.netloc, **headers})
            with connection.getresponse() as response:
                return Reply(response.status, _wait_seconds(response.getheader("Retry-After", "").strip()))
        finally:
            deadline.cancel()


def _wait_seconds(retry_after: str) -> float | None:
    """The header is a number of seconds or a date. Anything else is ignored."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return parse_http_date(retry_after) - time.time()
    except ValueError:
        return None


def _connect(addresses: list[str], port: int) -> socket.socket:
    *earlier, last = addresses[:2] + addresses[2:][-1:]  # a few, of both families if it has both
    for address in earlier:
        with suppress(OSError):
            return socket.create_connection((address, port), CONNECT_SECONDS)
    return socket.create_connection((last, port), CONNECT_SECONDS)


def _cut_off(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)
