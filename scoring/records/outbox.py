"""Putting messages in the outbox, in the transaction that makes them true."""

import json
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scoring.models import Event, Response, WebhookDelivery, WebhookEndpoint
from scoring.records.describe import Message, for_summary
from scoring.records.describe_sittings import SittingMessage
from scoring.records.sitting_assembly import AssembledSitting
from scoring.runtime.broker import wake


def announce(event: Event, response_ids: Collection[UUID]) -> None:
    responses = Response.objects.filter(pk__in=response_ids)
    candidates = WebhookEndpoint.objects.filter(platform__in=responses.values("platform"))
    endpoints = [endpoint for endpoint in candidates if not endpoint.events or event in endpoint.events]
    if not endpoints:
        return
    # Only a rescoring announces many responses at once, and nobody is waiting for those.
    is_backlog = event == Event.RESCORED or len(response_ids) > 1
    priority = WebhookDelivery.Priority.BACKLOG if is_backlog else WebhookDelivery.Priority.LIVE
    WebhookDelivery.objects.bulk_create(
        WebhookDelivery(
            endpoint=endpoint, response=response, event=event, priority=priority, payload=_payload(event, response)
        )
        for response in for_summary(responses)
        for endpoint in endpoints
        if endpoint.platform_id == response.platform_id
    )
    for endpoint in endpoints:
        wake_sender(endpoint.pk)


def announce_sitting(event: Event, sitting: AssembledSitting) -> None:
    payload = json.dumps(SittingMessage.of({"type": event, "sitting": sitting}))
    for endpoint in WebhookEndpoint.objects.filter(platform=sitting.record.test_taker.platform_id):
        if not endpoint.events or event in endpoint.events:
            endpoint.deliveries.create(sitting=sitting.record, event=event, payload=payload)
            wake_sender(endpoint.pk)


def _payload(event: Event, response: Response) -> str:
    return json.dumps(Message.of({"type": event, "response": response}))


def replay_one(endpoint: WebhookEndpoint, delivery_id: UUID) -> None:
    """Send a message again, with the same id and payload, ahead of any backlog."""
    chosen = endpoint.deliveries.filter(pk=endpoint.deliveries.only("endpoint").get(pk=delivery_id).pk)
    _replay(endpoint, chosen, WebhookDelivery.Priority.LIVE)


def replay_undelivered(endpoint: WebhookEndpoint) -> int:
    """Send every pending or failed message now, behind any new ones. Returns how many."""
    undelivered = endpoint.deliveries.exclude(state=WebhookDelivery.State.DELIVERED)
    return _replay(endpoint, undelivered, WebhookDelivery.Priority.BACKLOG)


@transaction.atomic
def _replay(endpoint: WebhookEndpoint, deliveries: QuerySet[WebhookDelivery], priority: int) -> int:
    """Asking for a replay says that the receiver is ready, so it also ends a pause and undoes a 410."""
    WebhookEndpoint.objects.filter(pk=endpoint.pk).update(disabled=False, paused_until=None)
    wake_sender(endpoint.pk)
    pending = WebhookDelivery.State.PENDING
    return deliveries.update(state=pending, priority=priority, failures=0, next_attempt_at=timezone.now())


def wake_sender(endpoint_id: UUID) -> None:
    wake("scoring.tasks.send_webhooks", str(endpoint_id))
