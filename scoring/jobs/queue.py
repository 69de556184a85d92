"""Who gets which job. A worker holds a job by a lease that it keeps renewing, so a dead worker's job comes free."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, OuterRef, QuerySet, Subquery
from django.utils import timezone

from scoring.models import Job, Platform, Response, Status
from scoring.records.locks import lock_responses
from scoring.runtime.broker import wake_worker


@transaction.atomic
def reanalyse(response_ids: Collection[UUID]) -> int:
    """Queue responses to be analysed again from their audio, behind every live upload.

    Those with no audio, or already queued, are passed over. Returns how many were queued.
    """
    lock_responses(response_ids)
    rows = Response.objects.filter(pk__in=response_ids, job=None).exclude(audio_name="").values_list("pk", "platform")
    jobs = Job.objects.bulk_create(
        Job(response_id=pk, platform_id=platform_id, priority=Job.Priority.BATCH) for pk, platform_id in rows
    )
    wake_worker()
    return len(jobs)


def waiting() -> QuerySet[Job]:
    return Job.objects.filter(available_at__lte=timezone.now())


def has_waiting() -> bool:
    return waiting().exists()


def longest_wait_seconds(priority: int = Job.Priority.LIVE) -> float:
    """The age of the oldest job that no worker holds."""
    oldest = waiting().filter(priority=priority).aggregate(oldest=Min("created_at"))["oldest"]
    return round((timezone.now() - oldest).total_seconds(), 1) if oldest else 0.0


def claim() -> Job | None:
    """Take the next job: live ones before batch work, platforms in turn, and each platform's oldest first."""
    for priority in Job.Priority:
        while candidate := _next_in_turn(priority):
            if job := _take(candidate):
                return job
    return None


def _next_in_turn(priority: int) -> int | None:
    # Ordered by id, PostgreSQL might walk the primary key through one platform's whole backlog for each idle platform.
    oldest = waiting().filter(priority=priority, platform=OuterRef("pk")).order_by("created_at").values("pk")[:1]
    platforms = Platform.objects.annotate(job=Subquery(oldest)).filter(job__isnull=False)
    return platforms.order_by("last_served_at").values_list("job", flat=True).first()


@transaction.atomic
def _take(job_id: int) -> Job | None:
    lock_responses(list(Job.objects.filter(pk=job_id).values_list("response", flat=True)))
    if not waiting().filter(pk=job_id).update(lease=uuid4(), available_at=_lease_end(), attempts=F("attempts") + 1):
        return None
    job = Job.objects.select_related("response", "platform").get(pk=job_id)
    _move(job, Status.QUEUED, Status.PROCESSING)
    Platform.objects.filter(pk=job.platform_id).update(last_served_at=timezone.now())
    return job


def held(job: Job) -> QuerySet[Job]:
    """Empty once the job has been erased, or taken over by another worker."""
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def renew(job: Job) -> bool:
    return bool(held(job).update(available_at=_lease_end()))


@transaction.atomic
def release(job: Job, *, delay: float, count_attempt: bool) -> None:
    """Give the job back, to be tried again after `delay` seconds.

    After a counted attempt it goes behind the jobs that are waiting. Replacing a killed process can outlast the
    delay, and the recording would otherwise be first again.
    """
    lock_responses([job.response_id])
    now = timezone.now()
    change = {"created_at": now} if count_attempt else {"attempts": job.attempts - 1}
    if held(job).update(lease=None, available_at=now + timedelta(seconds=delay), **change):
        _move(job, Status.PROCESSING, Status.QUEUED)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _move(job: Job, old: Status, new: Status) -> None:
    Response.objects.filter(pk=job.response_id, status=old).update(status=new, updated_at=timezone.now())
