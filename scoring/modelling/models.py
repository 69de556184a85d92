"""Records of training, activation and rescoring. Those that outlive an erasure name no test-taker or response."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scoring.models import Platform, Response, StoredModel


class Activation(models.Model):
    """A change of a platform's model. An empty `model` or `previous` is the default model."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="activations")
    # Scores refer to a model by name, so one that has been active must not make way for a namesake.
    model = models.ForeignKey(StoredModel, models.RESTRICT, null=True, related_name="activations")
    previous = models.ForeignKey(StoredModel, models.RESTRICT, null=True, related_name="+")
    author = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    rolled_back_at = models.DateTimeField(null=True)
    rolled_back_by = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return f"Activation of {self.model or 'the default model'}"


class Run(models.Model):
    """Training or rescoring for one platform, with its progress and its report."""

    class Kind(models.TextChoices):
        TRAIN = "train"
        RESCORE = "rescore"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=7, choices=Kind)
    status = models.CharField(max_length=7, choices=Status, default=Status.QUEUED, db_index=True)
    dry_run = models.BooleanField(default=False)
    options = models.JSONField(default=dict)
    author = models.CharField(max_length=150, blank=True, help_text="Empty for the nightly job and for commands.")
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    report = models.JSONField(default=dict)
    cursor = models.UUIDField(null=True)
    """Where to resume; cleared at the end."""
    lease = models.UUIDField(null=True)
    """Known only to the process that holds the run."""
    lease_ends_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    """Since it last made progress."""
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind"], condition=Q(status="running", dry_run=False), name="one_run_of_a_kind_at_once"
            )
        ]

    def __str__(self) -> str:
        return f"{'Dry run' if self.dry_run else self.get_kind_display()} {self.pk}"


class SettledResponse(models.Model):
    """Rescoring has done all that it can for this response, and passes it over until its basis or its score changes."""

    response = models.OneToOneField(Response, models.CASCADE, primary_key=True, related_name="settled")
    basis = models.CharField(max_length=150)
    """The model, its levels, the versions and the minimum of speech that were in force."""
    machine_score_id = models.BigIntegerField()
    """The response's newest machine score then, or 0."""

    def __str__(self) -> str:
        return f"Settled {self.pk}"
