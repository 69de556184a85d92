"""API keys, webhook endpoints and their log."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from scoring.console.access import PlatformRequest
from scoring.console.forms import WebhookForm
from scoring.console.pages import go, newest_first, refusals_shown, show
from scoring.models import ApiKey, WebhookDelivery
from scoring.records.outbox import replay_one, replay_undelivered
from scoring.webhooks import endpoints

logger = logging.getLogger(__name__)

ROTATION_GRACE = timedelta(hours=24)


def index(request: PlatformRequest, form: WebhookForm | None = None, **secret: Any) -> HttpResponse:
    keys, hooks = request.platform.keys.order_by("-pk"), request.platform.webhooks.order_by("pk")
    form = form or WebhookForm()
    return show(request, "integration", "Keys and webhooks", keys=keys, endpoints=hooks, form=form, **secret)


def _show_secret(request: PlatformRequest, name: str, secret: str) -> HttpResponse:
    """A new secret is put in this one page. To survive a redirect it would have to be stored."""
    page = index(request, secret=secret, secret_name=name)
    page["Content-Location"] = go(request, "integration")["Location"]
    return page


@require_POST
def issue_key(request: PlatformRequest) -> HttpResponse:
    logger.info("Key issued", extra={"platform": request.platform.pk, "user": request.user.pk})
    return _show_secret(request, "API key", ApiKey.issue(request.platform))


@require_POST
def revoke_key(request: PlatformRequest, key_id: int) -> HttpResponse:
    key, later = request.platform.keys.get(pk=key_id), "later" in request.POST
    key.revoke(after=ROTATION_GRACE if later else timedelta())
    logger.info("Key revoked", extra={"platform": request.platform.pk, "user": request.user.pk})
    messages.success(request, "The key stops working within 24 hours." if later else "The key is revoked.")
    return go(request, "integration")


@require_POST
def add_webhook(request: PlatformRequest) -> HttpResponse:
    form = WebhookForm(request.POST)
    if form.is_valid():
        with refusals_shown(request):
            endpoint = endpoints.add(request.platform, **form.cleaned_data)
            return _show_secret(request, "signing secret", endpoint.secret)
    return index(request, form=form)


@require_POST
def remove_webhook(request: PlatformRequest, endpoint_id: UUID) -> HttpResponse:
    endpoints.remove(request.platform, endpoint_id)
    messages.success(request, "The endpoint and its log are removed.")
    return go(request, "integration")


def deliveries(request: PlatformRequest, endpoint_id: UUID) -> HttpResponse:
    endpoint, states = request.platform.webhooks.get(pk=endpoint_id), WebhookDelivery.State
    state = request.GET.get("state")
    rows = endpoint.deliveries.filter(state=state) if state in states.values else endpoint.deliveries.all()
    page = newest_first(request, rows)
    return show(request, "deliveries", "Webhook log", endpoint=endpoint, page=page, state=state, states=states.choices)


@require_POST
def replay_deliveries(request: PlatformRequest, endpoint_id: UUID, delivery_id: UUID | None = None) -> HttpResponse:
    """One message or, with none named, all that are undelivered."""
    endpoint = request.platform.webhooks.get(pk=endpoint_id)
    if delivery_id:
        replay_one(endpoint, delivery_id)
    count = 1 if delivery_id else replay_undelivered(endpoint)
    messages.success(request, f"Messages queued to be sent again: {count:,}.")
    return go(request, "deliveries", endpoint_id)
