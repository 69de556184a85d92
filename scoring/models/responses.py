"""Test-takers, their sittings and responses, and what was measured in each response.

No `__str__` here holds a test-taker's id: those strings end up in logs and in the admin's history.
"""

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models
from django.db.models import Q
from django.utils import timezone

from prosody_core.analysis.types import Analysis
from prosody_core.errors import Notice
from prosody_core.features.types import Features
from prosody_core.result import Measurement
from prosody_core.task import Task
from scoring.models.ids import ordered_id
from scoring.models.loading import QuickToLoad
from scoring.models.platforms import Platform


class TestTaker(QuickToLoad, models.Model):
    __test__ = False  # not one for pytest to collect

    platform = models.ForeignKey(Platform, models.PROTECT, related_name="test_takers", db_index=False)
    external_id = models.CharField("test-taker id", max_length=255)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "test-taker"
        constraints = [models.UniqueConstraint(fields=["external_id", "platform"], name="one_test_taker_per_id")]
        indexes = [models.Index(fields=["platform", "id"], name="test_taker_by_platform")]

    def __str__(self) -> str:
        return f"Test-taker {self.pk}"


class Sitting(QuickToLoad, models.Model):
    test_taker = models.ForeignKey(TestTaker, models.CASCADE, related_name="sittings", db_index=False)
    name = models.CharField(max_length=255, blank=True, help_text="Empty for the responses sent without a sitting.")
    finalised_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["test_taker", "name"], name="one_sitting_per_name")]
        indexes = [models.Index(fields=["name", "id"], name="sitting_by_name")]

    def __str__(self) -> str:
        return f"Sitting {self.pk}"


class FinalResult(models.Model):
    """A finalised sitting's result. It is kept apart, as lists of responses join their sittings but never need it."""

    sitting = models.OneToOneField(Sitting, models.CASCADE, primary_key=True, related_name="final")
    data = models.JSONField()
    """A `SittingResult`, whole, so that nothing which happens to a response moves it."""
    revision = models.PositiveIntegerField(default=1)
    """Each override that changes it adds one."""
    changed_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Result of sitting {self.pk}"


class Status(models.TextChoices):
    QUEUED = "queued"
    PROCESSING = "processing"
    SCORED = "scored"
    UNSCORABLE = "unscorable"
    FAILED = "failed"


def _score_pointer() -> models.ForeignKey:
    # A score goes only when its response does, so the pointer needs neither a constraint nor an index.
    return models.ForeignKey(
        "Score", models.DO_NOTHING, null=True, editable=False, related_name="+", db_constraint=False, db_index=False
    )


class Response(QuickToLoad, models.Model):
    PENDING = (Status.QUEUED, Status.PROCESSING)

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="responses", db_index=False)
    test_taker = models.ForeignKey(TestTaker, models.CASCADE, related_name="responses")
    sitting = models.ForeignKey(Sitting, models.CASCADE, related_name="responses")
    sitting_name = models.CharField(max_length=255, blank=True, editable=False)
    """A copy, so that one index lists an exam's responses across all who sat it."""
    item = models.CharField(max_length=255, blank=True)
    supplied_transcript = models.TextField(blank=True)
    # What was asked: the fields of `Task`.
    prompt = models.TextField(null=True, blank=True)
    passage = models.TextField(null=True, blank=True)
    expected_seconds = models.FloatField(null=True, blank=True)
    answer_starts_at = models.FloatField(null=True, blank=True)
    groups = models.JSONField(default=dict, blank=True, help_text="For fairness reports, never for scoring.")
    metadata = models.JSONField(default=dict, blank=True)
    analyses = models.JSONField(default=list, blank=True, help_text="The optional analyses asked for.")
    idempotency_key = models.CharField(max_length=255, blank=True, editable=False)
    fingerprint = models.CharField(max_length=64, blank=True, editable=False)
    """A hash of the upload, kept with an idempotency key."""

    audio_name = models.CharField(max_length=100, blank=True, editable=False)
    """Its name in the storage; empty once retention has removed it."""
    audio_bytes = models.PositiveIntegerField(default=0, editable=False)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    reason_code = models.CharField(max_length=50, blank=True)
    reason_message = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False)
    """When it got its first result."""
    updated_at = models.DateTimeField(default=timezone.now, editable=False)

    # Copied from the measurement, so that lists need not open it.
    analysis_version = models.PositiveSmallIntegerField(null=True, editable=False)
    """The newest version of the analysis that has been tried on the audio."""
    duration = models.FloatField(null=True, editable=False)
    speech_seconds = models.FloatField(null=True, editable=False)
    analysis_flags = models.JSONField(default=list, editable=False)

    machine_score = _score_pointer()
    """The newest machine score, current or not."""
    machine_model = models.CharField(max_length=100, blank=True, editable=False)
    current_score = _score_pointer()

    # Copied from the current score, for filtering and ordering.
    delivery = models.FloatField(null=True, editable=False)
    level = models.FloatField(null=True, editable=False)
    scale_low = models.FloatField(null=True, editable=False)
    scale_high = models.FloatField(null=True, editable=False)
    overridden = models.BooleanField(default=False, editable=False)
    flagged = models.BooleanField(default=False, editable=False)
    """The analysis or the current score carries a flag."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["platform", "idempotency_key"], condition=Q(idempotency_key__gt=""), name="one_upload_per_key"
            )
        ]
        indexes = [
            models.Index(fields=["platform", "id"], name="response_by_platform"),
            models.Index(fields=["platform", "status", "id"], name="response_by_status"),
            models.Index(fields=["platform", "sitting_name", "id"], name="response_by_sitting"),
            models.Index(fields=["platform", "item", "id"], name="response_by_item"),
            models.Index(fields=["platform", "updated_at", "id"], name="response_by_change"),
            models.Index(fields=["platform", "scale_low", "scale_high", "level", "id"], name="response_by_level"),
            models.Index(fields=["platform", "id"], condition=Q(overridden=True), name="response_overridden"),
            models.Index(fields=["created_at"], name="response_by_time"),
            models.Index(fields=["platform", "created_at"], condition=Q(audio_name__gt=""), name="response_with_audio"),
            models.Index(fields=["platform", "id"], condition=Q(flagged=True), name="response_flagged"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def flags(self) -> list[dict[str, str]]:
        return self.analysis_flags + (self.current_score.flags if self.current_score else [])

    @property
    def reason(self) -> dict[str, str] | None:
        return {"code": self.reason_code, "message": self.reason_message} if self.reason_code else None

    @property
    def finalised(self) -> bool:
        return self.sitting.finalised_at is not None

    @property
    def has_audio(self) -> bool:
        return bool(self.audio_name)

    @property
    def task(self) -> Task:
        return Task(self.prompt or None, self.passage or None, self.expected_seconds, self.answer_starts_at)

    def open_audio(self) -> File:
        """The upload, byte for byte. Raises `FileNotFoundError` if it is gone."""
        if not self.audio_name:
            raise FileNotFoundError("The audio has been deleted.")
        return default_storage.open(self.audio_name)

    def load_measurement(self) -> Measurement:
        """Empty until it is analysed. `select_related("stored_analysis", "stored_features")` saves two queries."""

        stored = getattr(self, "stored_analysis", None)
        if stored is None:
            return Measurement()
        analysis = Analysis.from_bytes(stored.data) if stored.data else None
        if analysis and stored.refusal:
            return Measurement.of(analysis)  # Its features are not stored, as no model may use them.
        return Measurement(
            analysis,
            features=self.stored_features.load() if hasattr(self, "stored_features") else None,
            refusal=Notice(**stored.refusal) if stored.refusal else None,
        )


class StoredAnalysis(models.Model):
    response = models.OneToOneField(Response, models.CASCADE, primary_key=True, related_name="stored_analysis")
    version = models.PositiveSmallIntegerField()
    data = models.BinaryField(null=True)
    """None where the audio could not be decoded."""
    refusal = models.JSONField(null=True)
    states = models.JSONField(null=True)
    """The results of the response's optional `analyses`."""

    def __str__(self) -> str:
        return f"Analysis of {self.pk}"


class StoredFeatures(QuickToLoad, models.Model):
    """Apart from the bulky analysis, as rescoring and training read only this. Refused recordings have none."""

    response = models.OneToOneField(Response, models.CASCADE, primary_key=True, related_name="stored_features")
    version = models.PositiveSmallIntegerField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Features of {self.pk}"

    def load(self) -> Features:

        return Features.from_bytes(bytes(self.data))
