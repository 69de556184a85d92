"""Work still to be done. A row goes when its work is over, so these tables stay small."""

from django.db import models
from django.utils import timezone

from scoring.models.platforms import Platform
from scoring.models.responses import Response


class Job(models.Model):
    """A recording to analyse."""

    class Priority(models.IntegerChoices):
        LIVE = 0
        BATCH = 1

    response = models.OneToOneField(Response, models.CASCADE, related_name="job")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="jobs", db_index=False)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LIVE)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True)
    """Known only to the worker that holds the job."""
    available_at = models.DateTimeField(default=timezone.now)
    """When the lease runs out, or the next attempt is due."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["priority", "platform", "created_at"], name="job_in_turn")]

    def __str__(self) -> str:
        return f"Job for {self.response_id}"


class UnwantedAudio(models.Model):
    """A stored file that no response owns. The storage has no transactions, so this row stands in for one."""

    name = models.CharField(max_length=100, primary_key=True)
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class WorkerHeartbeat(models.Model):
    """One row, which every worker that can score the bundled sample keeps renewing."""

    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"A worker was ready at {self.seen_at}"
