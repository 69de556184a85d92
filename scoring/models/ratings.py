"""Raters and their ratings, which only `scoring.records.ratings` writes, and whom each model has learnt from."""

from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from prosody_core.ratings.rated import RatingScale
from scoring.models.platforms import Platform, StoredModel
from scoring.models.responses import Response, TestTaker
from scoring.models.scores import Marks


class Rater(models.Model):
    """One person, however their name is spelt and whatever their login is called now."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="raters", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="raters")
    name = models.CharField(max_length=150)
    """As it was first written."""
    key = models.CharField(max_length=255, null=True)
    """The folded name by which the API and files mean this rater. None for a login whose name was already taken."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["platform", "key"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["platform", "user"], name="one_rater_per_login"),
        ]

    def __str__(self) -> str:
        return self.user.get_username() if self.user else self.name


class RatingImport(models.Model):
    """A file of ratings: previewed, then imported, and perhaps undone."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="rating_imports")
    author = models.CharField(max_length=150, blank=True, help_text="Empty for the command.")
    reading = models.JSONField()
    """How the file was read: its name, format, columns and scale."""
    previous_scale = models.JSONField(null=True)
    """The platform's scale before, if the import changed it."""
    added = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    imported_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"


class ImportedResponse(models.Model):
    """What an import holds of one response. It is a row of its own so that erasing the response removes it."""

    rating_import = models.ForeignKey(RatingImport, models.CASCADE, related_name="responses")
    response = models.ForeignKey(Response, models.CASCADE, related_name="+")
    entry = models.JSONField(null=True)
    """The ratings and groups that wait for the preview to be accepted."""
    changed_groups = models.JSONField(default=dict)
    """For each group that the import set, its value before and after."""

    def __str__(self) -> str:
        return f"Row {self.pk} of an import"


class Ratings(models.QuerySet["Rating"]):
    def standing(self) -> Self:
        return self.filter(withdrawn_at=None)

    def on_scale(self, scale: RatingScale) -> Self:
        return self.filter(scale_low=scale.low, scale_high=scale.high, scale_name=scale.name)

    def counted(self) -> Self:
        """Those that evidence and training use: each rater's latest blind rating, or else their latest."""
        return self.filter(_is_counted())

    def with_standing(self) -> Self:
        """Adds `is_counted`, and `is_replaced` where the same name has rated the response again."""
        later = _by_same_rater().filter(pk__gt=OuterRef("pk"), rater_name=OuterRef("rater_name"))
        return self.annotate(is_counted=_is_counted(), is_replaced=Exists(later))


def _by_same_rater() -> Ratings:
    same = ("response", "rater", "scale_low", "scale_high", "scale_name")
    return Rating.objects.standing().filter(**{column: OuterRef(column) for column in same})


def _is_counted() -> Q:
    preferred = Q(blind__gt=OuterRef("blind")) | Q(blind=OuterRef("blind"), pk__gt=OuterRef("pk"))
    return Q(~Exists(_by_same_rater().filter(preferred)), withdrawn_at=None)


class Rating(Marks):
    """A person's judgement, for training and evaluation. It is appended, and does not change the response's score."""

    class Source(models.TextChoices):
        CONSOLE = "console"
        API = "api"
        CSV = "csv"

    class QueuedFor(models.TextChoices):
        FLAGGED = "flagged", "Flagged"
        UNCERTAIN = "uncertain", "Uncertain"
        BOUNDARY = "boundary", "Near a boundary"
        AUDIT = "audit", "Random audit"

    response = models.ForeignKey(Response, models.CASCADE, related_name="ratings", db_index=False)
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="ratings")
    rater_name = models.CharField(max_length=150)
    """As it was given with this rating."""
    scale_name = models.CharField(max_length=10, blank=True)
    source = models.CharField(max_length=7, choices=Source)
    rating_import = models.ForeignKey(RatingImport, models.PROTECT, null=True, related_name="ratings")
    queued_for = models.CharField(max_length=9, choices=QueuedFor, blank=True, help_text="Empty if it was not queued.")
    blind = models.BooleanField(default=False, help_text="Given before seeing the machine's score.")
    note = models.TextField(blank=True)
    withdrawn_at = models.DateTimeField(null=True)

    objects = Ratings.as_manager()

    class Meta:
        indexes = [models.Index(fields=["response", "rater"], name="rating_by_response")]

    def __str__(self) -> str:
        return f"Rating {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("Ratings are appended, never edited.")
        super().save(*args, **kwargs)

    @property
    def scale(self) -> RatingScale:
        """Its step is not recorded."""
        return RatingScale(self.scale_low, self.scale_high, min(1, self.scale_high - self.scale_low), self.scale_name)


class SeenTestTaker(models.Model):
    """A model may have been fitted on this test-taker, who therefore cannot test it. Erasing them removes the row."""

    model = models.ForeignKey(StoredModel, models.CASCADE, related_name="+", db_index=False)
    test_taker = models.ForeignKey(TestTaker, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "test_taker"], name="seen_once_by_a_model")]

    def __str__(self) -> str:
        return f"Seen test-taker {self.pk}"
