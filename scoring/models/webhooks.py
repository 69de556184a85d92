"""Where a platform wants to be told of results, and the outbox of messages."""

import base64
import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scoring.models.ids import ordered_id
from scoring.models.platforms import Platform
from scoring.models.responses import Response, Sitting


class Event(models.TextChoices):
    SCORED = "response.scored"
    UNSCORABLE = "response.unscorable"
    FAILED = "response.failed"
    RESCORED = "response.rescored"
    REVIEWED = "response.reviewed"
    SITTING_FINALISED = "sitting.finalised", "Sitting finalised"
    SITTING_CHANGED = "sitting.changed", "Sitting changed"


SITTING_EVENTS = (Event.SITTING_FINALISED, Event.SITTING_CHANGED)
RESPONSE_EVENTS = tuple(event for event in Event if event not in SITTING_EVENTS)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class WebhookEndpoint(models.Model):
    class Health(models.TextChoices):
        WORKING = "working"
        FAILING = "failing"
        DISABLED = "disabled"

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="webhooks")
    url = models.CharField("URL", max_length=2000)
    events = models.JSONField(default=list, blank=True, help_text="Empty: all of them.")
    secret = models.CharField(max_length=60, default=new_secret, editable=False)
    busy_until = models.DateTimeField(default=timezone.now, editable=False)
    """One sender at a time holds an endpoint, so that a slow receiver delays only itself."""
    paused_until = models.DateTimeField(null=True, editable=False)
    """The receiver has asked for nothing to be sent before then."""
    failing_since = models.DateTimeField(null=True, editable=False)
    """The first failed attempt since the last one that succeeded."""
    last_failure = models.TextField(blank=True, editable=False)
    disabled = models.BooleanField(default=False, editable=False)
    """It answered 410 Gone. Its messages wait until they are replayed."""
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"Webhook {self.id}"

    @property
    def health(self) -> str:
        if self.disabled:
            return self.Health.DISABLED
        return self.Health.FAILING if self.failing_since else self.Health.WORKING

    @property
    def is_paused(self) -> bool:
        return self.paused_until is not None and self.paused_until > timezone.now()


class WebhookDelivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    class Priority(models.IntegerChoices):
        LIVE = 0
        BACKLOG = 1

    id = models.UUIDField(primary_key=True, default=ordered_id, editable=False)
    endpoint = models.ForeignKey(WebhookEndpoint, models.CASCADE, related_name="deliveries", db_index=False)
    # A message is about one or the other, and is erased with it.
    response = models.ForeignKey(Response, models.CASCADE, null=True, related_name="deliveries")
    sitting = models.ForeignKey(Sitting, models.CASCADE, null=True, related_name="deliveries")
    event = models.CharField(max_length=20, choices=Event)
    payload = models.TextField()
    state = models.CharField(max_length=9, choices=State, default=State.PENDING)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.LIVE)
    failures = models.PositiveSmallIntegerField(default=0)
    """Since it was made or last replayed."""
    attempts = models.JSONField(default=list)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    """None unless it is pending."""
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [
            models.Index(fields=["endpoint", "id"], name="delivery_by_endpoint"),
            models.Index(fields=["endpoint", "state", "id"], name="delivery_by_state"),
            models.Index(
                fields=["endpoint", "priority", "next_attempt_at"],
                condition=Q(next_attempt_at__isnull=False),
                name="delivery_in_turn",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.event} {self.id}"
