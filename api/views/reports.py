"""The learner's report: fetched with a key, or opened by a signed link."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api.serializers.fields import Strict
from api.views.base import PlatformView
from scoring.models import Response, Sitting
from scoring.records.describe import Output, Timestamp
from scoring.records.sitting_assembly import find_sittings
from scoring.reports.links import DEFAULT_LIFE, LONGEST_LIFE, DeadLinkError, follow_link, make_link
from scoring.reports.page import dead_link_page, report_page


class ReportQuery(Strict):
    audio = serializers.BooleanField(default=True, help_text="False leaves the recordings out, for a small page.")


class NewReportLink(Strict):
    expires_in = serializers.IntegerField(
        default=int(DEFAULT_LIFE.total_seconds()),
        min_value=1,
        max_value=int(LONGEST_LIFE.total_seconds()),
        help_text="Seconds.",
    )


class ReportLink(Output):
    url = serializers.URLField(help_text="Whoever has it can open this one report, with no key.")
    expires_at = Timestamp()


class ReportView(PlatformView):
    def find(self, id: UUID | int) -> Response | Sitting:
        return self.find_response(id) if isinstance(id, UUID) else find_sittings(self.platform).get(pk=id)


class Report(ReportView):
    def get(self, request: Request, id: UUID | int) -> HttpResponse:
        return report_page(self.platform, self.find(id), with_audio=self.query(ReportQuery)["audio"])


class Links(ReportView):
    def post(self, request: Request, id: UUID | int) -> Answer:
        link = make_link(self.find(id), timedelta(seconds=self.body(NewReportLink)["expires_in"]))
        return Answer(ReportLink.of({"url": request.build_absolute_uri(link.path), "expires_at": link.expires_at}), 201)


def _report_schema(kind: str) -> Any:
    return extend_schema(
        operation_id=f"get_{kind}_report",
        summary=f"Get the learner's report on a {kind}, as one self-contained page",
        parameters=[ReportQuery],
        responses={(200, "text/html"): OpenApiTypes.STR},
    )


def _link_schema(kind: str) -> Any:
    return extend_schema(
        operation_id=f"link_to_{kind}_report",
        summary=f"Make a link to the report on a {kind}",
        description="The link stops working when it expires, or when its record is erased.",
        request=NewReportLink,
        responses={201: ReportLink},
    )


@extend_schema_view(get=_report_schema("response"))
class ResponseReport(Report):
    pass


@extend_schema_view(get=_report_schema("sitting"))
class SittingReport(Report):
    pass


@extend_schema_view(post=_link_schema("response"))
class ResponseReportLinks(Links):
    pass


@extend_schema_view(post=_link_schema("sitting"))
class SittingReportLinks(Links):
    pass


@require_safe
@xframe_options_exempt  # A platform may show it inside its own page, and nothing on it changes anything.
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        record = follow_link(token)
        return report_page(record.test_taker.platform, record)
    except DeadLinkError, ObjectDoesNotExist:
        return dead_link_page()
