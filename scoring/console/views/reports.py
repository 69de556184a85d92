"""Seeing a learner's report as they would, and making a link to it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from scoring.console.access import PlatformRequest, find_response
from scoring.console.pages import go
from scoring.records.sitting_assembly import find_sittings
from scoring.reports.links import make_link
from scoring.reports.page import report_page


def on_response(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    return report_page(request.platform, find_response(request, response_id))


def on_sitting(request: PlatformRequest, sitting_id: int) -> HttpResponse:
    return report_page(request.platform, find_sittings(request.platform).get(pk=sitting_id))


@require_POST
def share(request: PlatformRequest, sitting_id: int) -> HttpResponse:
    link = make_link(find_sittings(request.platform).get(pk=sitting_id))
    message = 'Whoever has this link can open the report until {} UTC. <code class="secret">{}</code>'
    until, url = f"{link.expires_at:%d %b %Y, %H:%M}", request.build_absolute_uri(link.path)
    messages.success(request, format_html(message, until, url))
    return go(request, "sitting", sitting_id)
