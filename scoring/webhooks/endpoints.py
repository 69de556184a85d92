"""Adding and removing a platform's endpoints."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from scoring.models import Platform, WebhookEndpoint
from scoring.records.errors import ConflictError
from scoring.webhooks.destinations import validate_url

MAX_ENDPOINTS = 10


def add(platform: Platform, *, url: str, events: Sequence[str] = ()) -> WebhookEndpoint:
    """Raises `ValidationError` for a URL that we will not post to."""
    endpoint = WebhookEndpoint(platform=platform, url=url, events=list(events))
    endpoint.clean_fields()
    validate_url(url)
    if platform.webhooks.count() >= MAX_ENDPOINTS:
        raise ConflictError("too_many_webhooks", f"A platform can have {MAX_ENDPOINTS} endpoints. Remove one first.")
    endpoint.save()
    return endpoint


def failing(platform: Platform) -> QuerySet[WebhookEndpoint]:
    """Those whose latest attempts failed, which includes any that are disabled."""
    return platform.webhooks.filter(failing_since__isnull=False).order_by("pk")


@transaction.atomic
def remove(platform: Platform, id: UUID) -> None:
    # The lock keeps new messages out while the old ones are deleted.
    platform.webhooks.select_for_update().get(pk=id).delete()
