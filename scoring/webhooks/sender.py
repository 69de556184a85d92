"""Emptying the outbox: signing, sending, and backing off."""

import logging
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from http.client import HTTPException
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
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
LONGEST_WAIT_SECONDS = 24 * 3600
"""A Retry-After that asks for more gets this."""
THROTTLE = timedelta(seconds=5)
"""The pause after a sign of overload that comes with no Retry-After."""

_OVERLOADED = {
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
}


@dataclass(frozen=True)
class _Attempt:
    at: datetime
    status: int | None = None
    error: str | None = None
    wait_seconds: float | None = None

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def wait(self) -> timedelta:
        return timedelta(seconds=min(max(self.wait_seconds or 0, 0), LONGEST_WAIT_SECONDS))

    @property
    def pause(self) -> timedelta:
        """How long the whole endpoint is left alone. Without this a backlog would go on hitting a rate limit."""
        if self.status not in _OVERLOADED:
            return timedelta()
        return THROTTLE if self.wait_seconds is None else self.wait


def _ready() -> QuerySet[WebhookEndpoint]:
    """The endpoints that have messages due, and that may be sent them now."""
    now = timezone.now()
    # Naming the priorities lets the index skip the messages that are not yet due.
    due = WebhookDelivery.objects.filter(
        endpoint=OuterRef("pk"), priority__in=WebhookDelivery.Priority.values, next_attempt_at__lte=now
    )
    is_unpaused = Q(paused_until=None) | Q(paused_until__lte=now)
    return WebhookEndpoint.objects.filter(Exists(due), is_unpaused, disabled=False, busy_until__lte=now)


def endpoints_with_work() -> list[UUID]:
    return list(_ready().values_list("pk", flat=True))


def send_due(endpoint_id: UUID) -> None:
    """Send one batch, live messages first. Then queue again behind the other endpoints if there is more."""
    # Reading first spares SQLite a write lock for each of the many wake-ups that find nothing to do.
    ready = _ready().filter(pk=endpoint_id)
    if not ready.exists() or not ready.update(busy_until=timezone.now() + HOLD):
        return
    try:
        batch = _next_batch(endpoint_id)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            attempts = list(pool.map(_attempt, batch))
        for delivery, attempt in zip(batch, attempts, strict=True):
            _record(delivery, attempt)
        if batch:
            _record_health(batch[0].endpoint, attempts)
    finally:
        WebhookEndpoint.objects.filter(pk=endpoint_id).update(busy_until=timezone.now())
    if _ready().filter(pk=endpoint_id).exists():
        wake_sender(endpoint_id)


def _next_batch(endpoint_id: UUID) -> list[WebhookDelivery]:
    # One priority at a time and with no join, or SQLite sorts the whole backlog for every batch.
    batch: list[WebhookDelivery] = []
    for endpoint in WebhookEndpoint.objects.filter(pk=endpoint_id):
        due = endpoint.deliveries.filter(next_attempt_at__lte=timezone.now()).order_by("next_attempt_at")
        for priority in WebhookDelivery.Priority:
            batch += due.filter(priority=priority)[: AT_ONCE - len(batch)]
    return batch


def _attempt(delivery: WebhookDelivery) -> _Attempt:
    now, message_id = timezone.now(), str(delivery.pk)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Prosodist",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.endpoint.secret).sign(message_id, now, delivery.payload),
    }
    try:
        reply = post(delivery.endpoint.url, delivery.payload.encode(), headers)
    except (RefusedDestinationError, OSError, ValueError) as error:
        return _Attempt(now, error=str(error))
    except HTTPException:
        return _Attempt(now, error="The answer was not HTTP.")
    return _Attempt(now, reply.status, wait_seconds=reply.wait_seconds)


def _record(delivery: WebhookDelivery, attempt: _Attempt) -> None:
    failures, next_attempt_at = delivery.failures + 1, None
    if attempt.succeeded:
        state, failures = WebhookDelivery.State.DELIVERED, delivery.failures
    elif attempt.status == HTTPStatus.GONE or failures > len(RETRY_SECONDS):
        state = WebhookDelivery.State.FAILED
    else:
        state = WebhookDelivery.State.PENDING
        backoff = timedelta(seconds=RETRY_SECONDS[failures - 1] * random.uniform(1, 1.2))
        next_attempt_at = timezone.now() + max(backoff, attempt.wait)
    logged = {"at": timestamp(attempt.at), "status": attempt.status, "error": attempt.error}
    # An update, not a save, which would bring back a payload that was erased while it was in flight.
    WebhookDelivery.objects.filter(pk=delivery.pk).update(
        state=state,
        failures=failures,
        next_attempt_at=next_attempt_at,
        attempts=[*delivery.attempts, logged][-ATTEMPTS_KEPT:],
    )
    logger.info("Webhook %s", state, extra={"delivery": delivery.pk, "status": attempt.status})


def _record_health(endpoint: WebhookEndpoint, attempts: list[_Attempt]) -> None:
    gone = [attempt for attempt in attempts if attempt.status == HTTPStatus.GONE]
    failed = gone or ([] if any(attempt.succeeded for attempt in attempts) else attempts)
    pause = max(attempt.pause for attempt in attempts)
    if not (failed or pause or endpoint.failing_since):
        return
    WebhookEndpoint.objects.filter(pk=endpoint.pk).update(
        disabled=bool(gone),
        paused_until=timezone.now() + pause if pause else None,
        failing_since=(endpoint.failing_since or failed[0].at) if failed else None,
        last_failure=(failed[0].error or f"It answered {failed[0].status}.") if failed else "",
    )
    if gone:
        logger.warning("A webhook endpoint answered 410 Gone, and is disabled", extra={"endpoint": endpoint.pk})


def prune_log() -> None:
    is_over = Q(next_attempt_at=None) | Q(endpoint__in=WebhookEndpoint.objects.filter(disabled=True))
    old = WebhookDelivery.objects.filter(is_over, created_at__lt=timezone.now() - LOG_KEPT)
    WebhookDelivery.objects.filter(pk__in=old.values("pk")[:10_000]).delete()
