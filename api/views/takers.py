"""Test-takers and their sittings."""

import logging
from collections import Counter, defaultdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.schema import problems
from api.serializers import inputs, outputs
from api.views.base import PlatformView
from scoring.models import SCORE_NAMES, Response, Sitting, Status, TestTaker
from scoring.records import sittings
from scoring.records.describe import timestamp, whole_if_possible
from scoring.records.erasure import erase_test_taker

logger = logging.getLogger(__name__)

THEIR_ID = OpenApiParameter("id", str, "path", description="Your own id for the test-taker, percent-encoded.")
_HEADLINE = ("scores", "scale", "level")


def _summarise(test_taker: TestTaker) -> dict[str, Any]:
    return {"id": test_taker.external_id, "created_at": timestamp(test_taker.created_at)}


def _describe_sittings(responses: QuerySet[Response]) -> list[dict[str, Any]]:
    """The one with the newest response first."""
    score_columns = (f"current_score__{name}" for name in (*SCORE_NAMES, "scale_low", "scale_high", "bands"))
    rows = responses.select_related("sitting", "current_score").only(
        "test_taker", "sitting", "status", "speech_seconds", *score_columns
    )
    by_sitting = defaultdict(list)
    for response in rows.order_by("-pk"):
        by_sitting[response.sitting].append(response)
    return [_describe_sitting(*pair) for pair in by_sitting.items()]


def _describe_sitting(sitting: Sitting, responses: list[Response]) -> dict[str, Any]:
    by_scale = [
        {
            "scores": combined.values,
            "scale": [combined.scale.low, combined.scale.high],
            "level": whole_if_possible(combined.level),
            "responses": combined.responses,
        }
        for combined in sittings.combine(responses)
    ]
    return {
        "sitting": sitting.name or None,
        **{name: by_scale[0][name] if len(by_scale) == 1 else None for name in _HEADLINE},
        "by_scale": by_scale,
        "responses": dict.fromkeys(Status.values, 0) | Counter(response.status for response in responses),
        "created_at": timestamp(sitting.created_at),
        "finalised_at": timestamp(sitting.finalised_at),
    }


class TestTakers(PlatformView):
    @extend_schema(
        operation_id="list_test_takers",
        summary="List test-takers, newest first",
        parameters=[inputs.PageQuery],
        responses=outputs.page_of(outputs.TestTakerSummary),
    )
    def get(self, request: Request) -> Answer:
        return paging.page(request, self.query(inputs.PageQuery), self.platform.test_takers.all(), _summarise)


class OneTestTaker(PlatformView):
    def find(self, id: str) -> TestTaker:
        if "\0" in id:  # which PostgreSQL cannot even look for
            raise TestTaker.DoesNotExist
        return self.platform.test_takers.get(external_id=id)

    @extend_schema(
        operation_id="get_test_taker",
        summary="Get a test-taker's combined scores",
        parameters=[THEIR_ID],
        responses=outputs.TestTaker,
    )
    def get(self, request: Request, id: str) -> Answer:
        test_taker = self.find(id)
        described = _describe_sittings(test_taker.responses.all())
        headline = {name: described[0][name] if described else None for name in _HEADLINE}
        return Answer({**_summarise(test_taker), **headline, "sittings": described})

    @extend_schema(
        operation_id="erase_test_taker",
        summary="Erase a test-taker and all of their responses",
        parameters=[THEIR_ID],
        responses={204: None},
    )
    def delete(self, request: Request, id: str) -> Answer:
        erase_test_taker(self.find(id))
        logger.info("Test-taker erased")
        return Answer(status=204)


class FinaliseSitting(PlatformView):
    @extend_schema(
        operation_id="finalise_sitting",
        summary="Finalise a sitting",
        description="It then takes no more uploads, and only a reviewer's override changes its scores.",
        request=inputs.Finalise,
        responses={200: outputs.Sitting, **problems(409)},
    )
    def post(self, request: Request) -> Answer:
        fields = self.body(inputs.Finalise)
        test_taker = self.platform.test_takers.get(external_id=fields["test_taker"])
        sitting = test_taker.sittings.get(name=fields["sitting"] or "")
        sittings.finalise(sitting)
        for described in _describe_sittings(sitting.responses.all()):
            return Answer(described)
        raise Sitting.DoesNotExist  # erased a moment ago
