"""Emptying the outbox: signing, sending, and backing off."""

import logging
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from standardwebhooks import Webhook

from scoring.models import WebhookDelivery, WebhookEndpoint
from scoring.records.describe import timestamp
from scoring.records.outbox import wake_sender
from scoring.webhooks.destinations import RefusedDestinationError
from scoring.webhooks.post import post

logger = logging.getLogger(__name__)

RETRY_SECONDS = (5, 30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)
AT_ONCE = 8
HOLD = timedelta(seconds=60)
LOG_KEPT = timedelta(days=30)
ATTEMPTS_KEPT = 30


def _due() -> QuerySet[WebhookDelivery]:
    return WebhookDelivery.objects.filter(next_attempt_at__lte=timezone.now())


def endpoints_with_work() -> list[UUID]:
    has_work = Exists(_due().filter(endpoint=OuterRef("pk")))
    return list(WebhookEndpoint.objects.filter(has_work, busy_until__lte=timezone.now()).values_list("pk", flat=True))


def send_due(endpoint_id: UUID) -> None:
    """Send one batch, then queue again behind the other endpoints if there is more."""
    endpoint = WebhookEndpoint.objects.filter(pk=endpoint_id)
    due = _due().filter(endpoint=endpoint_id)
    if not due.exists() or not endpoint.filter(busy_until__lte=timezone.now()).update(busy_until=timezone.now() + HOLD):
        return
    try:
        batch = list(due.select_related("endpoint").order_by("next_attempt_at")[:AT_ONCE])
        with ThreadPoolExecutor(AT_ONCE) as pool:
            attempts = list(pool.map(_attempt, batch))
        for delivery, attempt in zip(batch, attempts, strict=True):
            _record(delivery, attempt)
    finally:
        endpoint.update(busy_until=timezone.now())
    if _due().filter(endpoint=endpoint_id).exists():
        wake_sender(endpoint_id)


def _attempt(delivery: WebhookDelivery) -> dict[str, Any]:
    now, message_id = timezone.now(), str(delivery.pk)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Prosodist",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.endpoint.secret).sign(message_id, now, delivery.payload),
    }
    attempt: dict[str, Any] = {"at": timestamp(now), "status": None, "error": None}
    try:
        return attempt | {"status": post(delivery.endpoint.url, delivery.payload.encode(), headers)}
    except (RefusedDestinationError, OSError, ValueError) as error:
        return attempt | {"error": str(error)}
    except HTTPException:
        return attempt | {"error": "The answer was not HTTP."}


def _record(delivery: WebhookDelivery, attempt: dict[str, Any]) -> None:
    status, failures, next_attempt_at = attempt["status"], delivery.failures + 1, None
    if status and 200 <= status < 300:
        state, failures = WebhookDelivery.State.DELIVERED, delivery.failures
    elif status == HTTPStatus.GONE or failures > len(RETRY_SECONDS):
        state = WebhookDelivery.State.FAILED
    else:
        state = WebhookDelivery.State.PENDING
        next_attempt_at = timezone.now() + timedelta(seconds=RETRY_SECONDS[failures - 1] * random.uniform(1, 1.2))
    # An update, not a save, which would bring back a payload that was erased while it was in flight.
    WebhookDelivery.objects.filter(pk=delivery.pk).update(
        state=state,
        failures=failures,
        next_attempt_at=next_attempt_at,
        attempts=[*delivery.attempts, attempt][-ATTEMPTS_KEPT:],
    )
    logger.info("Webhook %s", state, extra={"delivery": delivery.pk, "status": status})


def prune_log() -> None:
    old = WebhookDelivery.objects.filter(created_at__lt=timezone.now() - LOG_KEPT, next_attempt_at=None)
    WebhookDelivery.objects.filter(pk__in=old.values("pk")[:10_000]).delete()
