"""Whether the broker and the storage are working."""

import time
from functools import cache, lru_cache
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from scoring.runtime.storage import audio_storage

PROBES = "probes"
PROBE_SECONDS = 5
"""Anyone may ask for readiness, so the storage is written to no more often than this."""


@cache
def redis_client() -> Redis:
    """A client that gives up quickly: nothing that uses it is worth holding a request for."""
    return Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=0.5, socket_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


def broker_is_up() -> bool:
    try:
        return not settings.REDIS_URL or bool(redis_client().ping())
    except RedisError:
        return False


def probe_storage() -> None:
    """Raises `OSError` unless audio can be stored."""
    storage = audio_storage()
    storage.require_mark()
    storage.delete(storage.save(f"{PROBES}/{uuid4()}", ContentFile(b"probe")))


def storage_is_up() -> bool:
    return _storage_was_up(period=int(time.monotonic() / PROBE_SECONDS))


@lru_cache(maxsize=1)
def _storage_was_up(*, period: int) -> bool:
    try:
        probe_storage()
    except OSError:
        return False
    return True
