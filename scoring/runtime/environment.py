"""Reading `PROSODIST_*` variables, with errors that say how to fix a bad one."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

KNOWN = {"PROSODIST_SPEECH_MODEL_DIR"}
"""The variables read so far, and the one that the library reads."""


def read[Default, T](name: str, default: Default, parse: Callable[[str], T], expected: str) -> T | Default:
    """An empty variable counts as unset. The error leaves the value out, as it may hold a password."""
    KNOWN.add(f"PROSODIST_{name}")
    value = os.environ.get(f"PROSODIST_{name}", "").strip()
    try:
        return parse(value) if value else default
    except ValueError, KeyError:
        raise ImproperlyConfigured(f"PROSODIST_{name} must be {expected}.") from None


def text(name: str, default: str = "") -> str:
    return read(name, default, str, "text")


def names(name: str, default: list[str]) -> list[str]:
    return read(name, default, lambda value: value.replace(",", " ").split(), "a list")


def flag(name: str) -> bool:
    spellings = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
    return read(name, False, lambda value: spellings[value.lower()], "true or false")


def number[T](name: str, default: T, *, low: int = 1, high: int = 100_000) -> int | T:
    def parse(value: str) -> int:
        if not low <= int(value) <= high:
            raise ValueError(value)
        return int(value)

    return read(name, default, parse, f"a whole number from {low} to {high}")


def postgres_url(value: str) -> dict[str, Any]:
    if not value.startswith(("postgres://", "postgresql://")):
        raise ValueError(value)
    return dict(Env.db_url_config(value))


def redis_url(value: str) -> str:
    if not value.startswith(("redis://", "rediss://")):
        raise ValueError(value)
    url = urlsplit(value)
    if url.scheme == "redis":
        return value
    # Kombu verifies nothing unless it is told to. It also takes Python's names for the modes, which redis-py does not.
    options = dict(parse_qsl(url.query))
    options["ssl_cert_reqs"] = options.get("ssl_cert_reqs", "required").removeprefix("CERT_").lower()
    if options["ssl_cert_reqs"] not in ("required", "optional", "none"):
        raise ValueError(value)
    return url._replace(query=urlencode(options)).geturl()


@contextmanager
def _writing_in(data_dir: Path) -> Iterator[None]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {data_dir}: {error.strerror}. Set PROSODIST_DATA_DIR to a folder that this user can write."
        ) from None


def private_file(path: Path) -> Path:
    """Make the file if need be, so that only its owner can read it."""
    with _writing_in(path.parent):
        if not path.exists():
            path.touch(mode=0o600)
    return path


def stored_secret_key(data_dir: Path) -> str:
    """The key in the data folder, made on first use."""
    path = data_dir / "secret_key"
    with _writing_in(data_dir):
        if not path.exists():
            # A link is all or nothing, so processes that start together agree on one key.
            with NamedTemporaryFile("w", dir=data_dir) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(48), file=draft, flush=True)
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        return path.read_text().strip()
