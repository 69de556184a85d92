"""Who may use the console for a platform, and what its review queue needs to remember."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.signals import pre_delete, pre_save
from django.dispatch import receiver
from django.utils import timezone

from scoring.models import Platform, Rating, Response


class Membership(models.Model):
    class Role(models.TextChoices):
        RATER = "rater"
        ADMIN = "admin"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships", db_index=False)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=5, choices=Role, default=Role.RATER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "platform"], name="one_role_per_platform")]

    def __str__(self) -> str:
        return f"{self.get_role_display()} of {self.platform}"


class FormerMembership(models.Model):
    """Someone whom an admin took off the team, and may put back. It grants nothing."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="former_memberships")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="former_memberships")
    role = models.CharField(max_length=5, choices=Membership.Role)

    def __str__(self) -> str:
        return f"Former {self.role} of {self.platform}"


class FormerAdmin(models.Model):
    """Until then the user could see the score of every response, so they cannot rate those blind."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    platform = models.ForeignKey(Platform, models.CASCADE, null=True, related_name="+")
    """None for an operator, who was an admin of every platform."""
    until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Former admin {self.pk}"


@receiver([pre_save, pre_delete], sender=Membership)
def _note_former_admin(instance: Membership, origin: Any = None, **_: Any) -> None:
    """Roles change on several pages. Noting an admin who stays one does no harm, as it is noted again at the end."""
    if getattr(origin, "model", type(origin)) in (User, Platform):
        return  # The role is going only because its login or platform is.
    if was := Membership.objects.filter(pk=instance.pk, role=Membership.Role.ADMIN).first():
        FormerAdmin.objects.create(user_id=was.user_id, platform_id=was.platform_id)


@receiver(pre_save, sender=User)
def _note_former_operator(instance: User, **_: Any) -> None:
    if not instance.is_superuser and User.objects.filter(pk=instance.pk, is_superuser=True).exists():
        FormerAdmin.objects.create(user=instance)


class ReviewPolicy(models.Model):
    """What enters a platform's review queue."""

    platform = models.OneToOneField(Platform, models.CASCADE, primary_key=True, related_name="review_policy")
    audit_percent = models.PositiveSmallIntegerField(
        "random audit, %",
        default=5,
        validators=[MaxValueValidator(100)],
        help_text="The share of all scored responses that is drawn. 100 queues every one.",
    )
    boundary_percent = models.PositiveSmallIntegerField(
        "near a boundary, %",
        default=5,
        validators=[MaxValueValidator(50)],
        help_text="Closer to a cut than this share of a level's width. 0 turns it off.",
    )
    uncertain_percent = models.PositiveSmallIntegerField(
        "uncertain, %",
        default=40,
        validators=[MaxValueValidator(100)],
        help_text="The 90% interval is wider than this share of the scale. 100 turns it off.",
    )
    ratings_wanted = models.PositiveSmallIntegerField(
        "ratings per response",
        default=2,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text="A response leaves the queue once this many people have rated it.",
    )

    def __str__(self) -> str:
        return f"Review policy of {self.platform}"

    @classmethod
    def of(cls, platform: Platform) -> ReviewPolicy:
        return cls.objects.filter(platform=platform).first() or cls(platform=platform)


class Encounter(models.Model):
    """What has passed between a user and a response, short of a rating."""

    response = models.ForeignKey(Response, models.CASCADE, related_name="encounters", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    saw_score = models.BooleanField(default=False)
    skipped = models.BooleanField(default=False)
    queued_for = models.CharField(max_length=9, choices=Rating.QueuedFor, blank=True)
    """The queue that handed it to them. It is kept here, as their page must not reveal it."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["response", "user"], name="one_encounter_per_user")]

    def __str__(self) -> str:
        return f"Encounter {self.pk}"


class Submission(models.Model):
    """A form that has been sent, so that sending it again repeats nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    """A keyed hash of its page and its content."""
    led_to = models.TextField(blank=True)
    """The address of its result. Blank while it is being handled."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Submission {self.key[:8]}"
