"""Putting messages in the outbox, in the transaction that makes them true."""

import json
from collections.abc import Collection
from uuid import UUID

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
    WebhookDelivery.objects.bulk_create(
        WebhookDelivery(endpoint=endpoint, response=response, event=event, payload=_payload(event, response))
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


def replay(deliveries: QuerySet[WebhookDelivery]) -> int:
    """Send these again, with the same ids and payloads. Returns how many."""
    endpoint_ids = set(deliveries.order_by().values_list("endpoint", flat=True).distinct())
    count = deliveries.update(state=WebhookDelivery.State.PENDING, failures=0, next_attempt_at=timezone.now())
    for endpoint_id in endpoint_ids:
        wake_sender(endpoint_id)
    return count


def wake_sender(endpoint_id: UUID) -> None:
    wake("scoring.tasks.send_webhooks", str(endpoint_id))
