"""The service's customers, and what the operator sets up for each."""

import hashlib
import secrets
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models, transaction
from django.utils import timezone

from prosody_core.model.model import Model, default_model
from prosody_core.model.scores import Scale
from prosody_core.ratings.rated import CEFR, RatingScale
from scoring.models.erasures import UnloggedErasure
from scoring.models.levels import Levels, edited_levels
from scoring.runtime.erasure_log import key_entry


class Platform(models.Model):
    name = models.CharField(max_length=100, unique=True)
    active_model = models.ForeignKey(
        "StoredModel", models.RESTRICT, null=True, blank=True, related_name="+", help_text="Empty: the default model."
    )
    rating_scale_name = models.CharField(
        "rating scale",
        max_length=10,
        blank=True,
        choices=[("", "The numbers below"), ("ielts", "IELTS bands, 0 to 9"), (CEFR, "CEFR levels, A1 to C2")],
    )
    rating_low = models.FloatField(default=0, help_text="The bottom of the scale that the platform's raters use.")
    rating_high = models.FloatField(default=10, help_text="Its top.")
    rating_step = models.FloatField(default=1, validators=[MinValueValidator(0.01)], help_text="0.5 for half bands.")
    min_speech_seconds = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="A response with less speech is unscorable. Empty: the model's own minimum.",
    )
    audio_retention_days = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="0 deletes audio once it is analysed. Empty: the service's setting."
    )
    requests_per_minute = models.PositiveIntegerField(
        null=True, blank=True, default=12_000, help_text="Across all of the platform's keys. Empty: no limit."
    )
    allow_sensitive_classifiers = models.BooleanField(
        "allow emotion and certainty models",
        default=False,
        help_text="Article 5(1)(f) of the EU AI Act prohibits inferring emotions in education and at work.",
    )
    level_edits = models.JSONField(default=dict, editable=False)
    """For each scale whose levels it has edited, their names, descriptors and cuts."""
    levels_changed_at = models.DateTimeField(null=True, editable=False)
    """When it last changed a name or a cut. Earlier scores are out of date."""
    last_served_at = models.DateTimeField(default=timezone.now, editable=False)
    """When a worker last took one of its jobs: platforms take turns."""
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if None not in (self.rating_low, self.rating_high) and self.rating_low >= self.rating_high:
            raise ValidationError({"rating_high": "The top of the scale must be above its bottom."})

    @property
    def rating_scale(self) -> RatingScale:
        if self.rating_scale_name:
            return RatingScale.parse(self.rating_scale_name)
        return RatingScale(self.rating_low, self.rating_high, self.rating_step)

    def set_rating_scale(self, scale: RatingScale) -> None:
        self.rating_low, self.rating_high, self.rating_step = scale.low, scale.high, scale.step
        self.rating_scale_name = scale.name
        self.save(update_fields=["rating_low", "rating_high", "rating_step", "rating_scale_name"])

    def load_model(self) -> Model:
        """The model that scores this platform's responses."""
        return self.with_own_cuts(self.load_unedited_model())

    def load_unedited_model(self) -> Model:

        return self.active_model.load() if self.active_model else default_model()

    def with_own_cuts(self, model: Model) -> Model:
        return replace(model, scale=self.levels_of(model.scale).scale) if self.level_edits else model

    def levels_of(self, scale: Scale) -> Levels:
        return edited_levels(scale, self.level_edits)


class ApiKey(models.Model):
    """Only a hash is kept. Keys are long and random, so a fast one is enough."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="keys")
    prefix = models.CharField(max_length=12, editable=False, help_text="The start of the key, to tell it from others.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.prefix

    @classmethod
    def issue(cls, platform: Platform) -> str:
        """Add a key, and return it: this is the only time that it can be seen."""
        key = f"psk_{secrets.token_hex(24)}"
        cls.objects.create(platform=platform, prefix=key[:12], digest=_digest(key))
        return key

    @classmethod
    def find(cls, key: str) -> ApiKey | None:
        found = cls.objects.select_related("platform").filter(digest=_digest(key))
        return next((api_key for api_key in found if api_key.is_valid), None)

    @property
    def is_valid(self) -> bool:
        return self.expires_at is None or self.expires_at > timezone.now()

    @transaction.atomic
    def revoke(self, *, after: timedelta = timedelta()) -> None:
        """End the key's life. It is never lengthened."""
        end = timezone.now() + after
        self.expires_at = min(self.expires_at or end, end)
        self.save(update_fields=["expires_at"])
        UnloggedErasure.add(key_entry(self.digest, self.expires_at))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class StoredModel(models.Model):
    """A scoring model fitted for one platform. Scores refer to it by name, so it never changes."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="stored_models")
    name = models.CharField(max_length=100)
    data = models.BinaryField()
    evidence = models.JSONField(null=True, editable=False)
    """Its agreement with raters on held-out speakers, measured when it was fitted."""
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = "model"
        constraints = [models.UniqueConstraint(fields=["platform", "name"], name="one_model_per_name")]

    def __str__(self) -> str:
        return self.name

    def load(self) -> Model:
        return _parse_model(bytes(self.data))


@lru_cache(maxsize=32)
def _parse_model(data: bytes) -> Model:

    return Model.from_json(data)


class InstalledClassifier(models.Model):
    """A speaker-state classifier, which a platform can ask for by name in an upload's `analyses`."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="classifiers")
    name = models.SlugField(db_index=False)
    sensitive = models.BooleanField(help_text="It infers emotion or certainty.")
    data = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["platform", "name"], name="one_classifier_per_name")]

    def __str__(self) -> str:
        return self.name
