"""Whether the parts that the service stands on are working."""

import logging
import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db.models import Min
from django.utils import timezone

from scoring.jobs.queue import waiting
from scoring.models import Job
from scoring.runtime.database import ensure_ready

if TYPE_CHECKING:
    from redis import Redis

logger = logging.getLogger(__name__)

PROBE_SECONDS = 5
"""Anyone may ask for readiness, so the storage is written to no more often than this."""


@cache
def redis_client() -> "Redis":
    """A client that gives up quickly: nothing that uses it is worth holding a request for."""
    from redis import Redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    return Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=0.5, socket_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


def broker_is_up() -> bool:
    if not settings.REDIS_URL:
        return True
    from redis import RedisError

    try:
        return bool(redis_client().ping())
    except RedisError:
        return False


def probe_storage() -> None:
    """Raises `OSError` unless audio can be stored."""
    default_storage.delete(default_storage.save(f"probes/{uuid4()}", ContentFile(b"probe")))


def storage_is_up() -> bool:
    return _storage_was_up(period=int(time.monotonic() / PROBE_SECONDS))


@lru_cache(maxsize=1)
def _storage_was_up(*, period: int) -> bool:
    try:
        probe_storage()
    except OSError:
        return False
    return True


def longest_wait_seconds(priority: int = Job.Priority.LIVE) -> float:
    """The age of the oldest job that no worker holds."""
    oldest = waiting().filter(priority=priority).aggregate(oldest=Min("created_at"))["oldest"]
    return round((timezone.now() - oldest).total_seconds(), 1) if oldest else 0.0


def preflight(*, upgrade: bool = False) -> None:
    """Stop, saying why, unless a process of the service can do its work."""
    ensure_ready(upgrade=upgrade)
    try:
        probe_storage()
    except (OSError, ValueError) as error:
        where = (
            "the PROSODIST_S3_* settings, and that the bucket exists" if settings.S3_BUCKET else "PROSODIST_DATA_DIR"
        )
        raise CommandError(f"Audio cannot be stored. Check {where}.\n{error}") from None
    if not broker_is_up():
        logger.warning("Redis is unreachable: uploads will be kept, but not scored. Check PROSODIST_BROKER_URL")
