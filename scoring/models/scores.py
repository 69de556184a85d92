"""What models and people have said of a response."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from prosody_core.model.scores import SUBSCORES, Scale, standings_of
from scoring.models.loading import QuickToLoad
from scoring.models.responses import Response

SCORE_NAMES = ("delivery", *SUBSCORES)


def scale_of(low: float, high: float, bands: dict[str, Any]) -> Scale:
    """From a score's columns."""
    return Scale(low, high, **{name: tuple(values) for name, values in bands.items()})


class Marks(models.Model):
    """Delivery and the subscores, on one scale."""

    delivery = models.FloatField()
    fluency = models.FloatField(null=True, blank=True)
    intonation = models.FloatField(null=True, blank=True)
    rhythm = models.FloatField(null=True, blank=True)
    pronunciation = models.FloatField(null=True, blank=True)
    scale_low = models.FloatField()
    scale_high = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @property
    def values(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in SCORE_NAMES}

    @property
    def standings(self) -> dict[str, float]:
        return standings_of(self.values, self.scale_low, self.scale_high)

    @property
    def ends(self) -> list[float]:
        return [self.scale_low, self.scale_high]

    def clean(self) -> None:
        if self.scale_low is None or self.scale_high is None:
            return  # reported by the fields themselves
        if not self.scale_low < self.scale_high:
            raise ValidationError({"scale_high": "The top of the scale must be above its bottom."})
        message = f"Must be from {self.scale_low:g} to {self.scale_high:g}."
        outside = {
            name: message
            for name, value in self.values.items()
            if value is not None and not self.scale_low <= value <= self.scale_high
        }
        if outside:
            raise ValidationError(outside)


class Score(QuickToLoad, Marks):
    """Appended by `scoring.records.history`, and never edited."""

    class Kind(models.TextChoices):
        MACHINE = "machine"
        OVERRIDE = "override"

    response = models.ForeignKey(Response, models.CASCADE, related_name="scores", db_index=False)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.MACHINE)
    model = models.CharField(max_length=100, blank=True)
    bands = models.JSONField()
    """The scale's `cuts`, `levels` and any `names`."""
    level = models.FloatField()
    level_name = models.CharField(max_length=50, null=True)
    """What the platform called the level at the time. None for a score from before levels had names."""
    completeness = models.FloatField(null=True)
    """The share of the task that was done. None where a reviewer scored a response that the machine did not."""
    credit = models.FloatField()
    """What the answer is worth in a sitting."""
    interval_low = models.FloatField(null=True)
    interval_high = models.FloatField(null=True)
    explanations = models.JSONField(null=True)
    flags = models.JSONField(default=list)
    author = models.CharField(max_length=150, blank=True)
    """The reviewer's user name, which outlives their login."""
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["response", "id"], name="score_by_response")]

    def __str__(self) -> str:
        return f"{self.delivery:g} ({self.model or self.kind})"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("Scores are appended, never edited.")
        super().save(*args, **kwargs)

    @property
    def scale(self) -> Scale:
        return scale_of(self.scale_low, self.scale_high, self.bands)

    @property
    def is_current(self) -> bool:
        return self.pk == self.response.current_score_id

    @property
    def override(self) -> dict[str, str] | None:
        return {"author": self.author, "reason": self.reason} if self.kind == self.Kind.OVERRIDE else None

    @property
    def interval(self) -> list[float | None] | None:
        return None if self.interval_low is None else [self.interval_low, self.interval_high]
