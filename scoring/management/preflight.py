"""What each of the service's processes checks before it starts."""

import logging

from django.conf import settings
from django.core.management import CommandError

from scoring.backups.restoring import is_unfinished
from scoring.records.audio import adopt_storage
from scoring.runtime.database import ensure_ready
from scoring.runtime.health import broker_is_up, probe_storage

logger = logging.getLogger(__name__)


def preflight(*, upgrade: bool = False) -> None:
    """Stop, saying why, unless a process of the service can do its work."""
    try:
        if is_unfinished():
            raise CommandError("A restore was interrupted. Run it again before starting the service.")
        ensure_ready(upgrade=upgrade)
        adopt_storage()
        probe_storage()
    except (OSError, ValueError) as error:
        where = (
            "the PROSODIST_S3_* settings, and that the bucket exists" if settings.S3_BUCKET else "PROSODIST_DATA_DIR"
        )
        raise CommandError(f"Audio cannot be stored. Check {where}.\n{error}") from None
    if not broker_is_up():
        logger.warning(
            "Redis is unreachable, or its certificate is not trusted: uploads will be kept, but not scored. "
            "Check PROSODIST_BROKER_URL"
        )
