"""Whether any worker can score. The web processes may be on other machines, so they learn it from the database."""

from datetime import timedelta

from django.utils import timezone

from scoring.models import WorkerHeartbeat

HEARTBEAT_SECONDS = 10
SILENCE = timedelta(seconds=3 * HEARTBEAT_SECONDS)
"""After this long without a heartbeat, no worker counts as ready."""


def report_ready() -> None:
    heartbeat = WorkerHeartbeat(pk=1, seen_at=timezone.now())
    WorkerHeartbeat.objects.bulk_create(
        [heartbeat], update_conflicts=True, unique_fields=["pk"], update_fields=["seen_at"]
    )


def a_worker_is_ready() -> bool:
    return WorkerHeartbeat.objects.filter(seen_at__gt=timezone.now() - SILENCE).exists()
