"""Test-takers."""

import logging

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.serializers import inputs, outputs, sittings
from api.views.base import PlatformView
from scoring.models import TestTaker
from scoring.records.erasure import erase_test_taker
from scoring.records.sitting_assembly import assemble

logger = logging.getLogger(__name__)

THEIR_ID = OpenApiParameter("id", str, "path", description="Your own id for the test-taker, percent-encoded.")


class TestTakers(PlatformView):
    @extend_schema(
        operation_id="list_test_takers",
        summary="List test-takers, newest first",
        parameters=[inputs.PageQuery],
        responses=outputs.page_of(sittings.TestTakerSummary),
    )
    def get(self, request: Request) -> Answer:
        query, rows = self.query(inputs.PageQuery), self.platform.test_takers.all()
        return paging.page(request, query, rows, lambda row: sittings.TestTakerSummary.of({"record": row}))


class OneTestTaker(PlatformView):
    def find(self, id: str) -> TestTaker:
        if "\0" in id:  # PostgreSQL cannot even look for that character.
            raise TestTaker.DoesNotExist
        return self.platform.test_takers.get(external_id=id)

    @extend_schema(
        operation_id="get_test_taker",
        summary="Get a test-taker's sittings",
        parameters=[THEIR_ID],
        responses=sittings.TestTaker,
    )
    def get(self, request: Request, id: str) -> Answer:
        test_taker = self.find(id)
        theirs = assemble(self.platform, test_taker.sittings.select_related("final"))
        theirs.sort(key=lambda sitting: sitting.last_upload_at, reverse=True)
        figures = theirs[0].figures if theirs else None
        return Answer(sittings.TestTaker.of({"record": test_taker, "figures": figures, "sittings": theirs}))

    @extend_schema(
        operation_id="erase_test_taker",
        summary="Erase a test-taker, with all of their responses and results",
        parameters=[THEIR_ID],
        responses={204: None},
    )
    def delete(self, request: Request, id: str) -> Answer:
        erase_test_taker(self.find(id))
        logger.info("Test-taker erased")
        return Answer(status=204)
