"""Arguments that several commands take."""

import os
import signal
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.core.management import CommandError, CommandParser

if TYPE_CHECKING:
    from scoring.models import Platform


def add_address(parser: CommandParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=port, default=8000, help="the port to listen on (default: %(default)s)")


def port(text: str) -> int:
    if not 1 <= int(text) <= 65_535:
        raise ArgumentTypeError("must be from 1 to 65535")
    return int(text)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def find_platform(name: str) -> Platform:
    # These need Django to be set up, which `score` does without.
    from scoring.models import Platform
    from scoring.runtime.database import ensure_ready

    ensure_ready()
    try:
        return Platform.objects.get(name=name)
    except Platform.DoesNotExist:
        names = ", ".join(Platform.objects.values_list("name", flat=True)) or "none yet"
        raise CommandError(f"There is no platform named {name!r}. The platforms are: {names}.") from None


@contextmanager
def quiet_exits() -> Iterator[None]:
    """Ctrl-C and a closed pipe, as in `score ... | head`, end the command with the shell's status and no traceback."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again at exit.
        sys.exit(128 + signal.SIGPIPE)
