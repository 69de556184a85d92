"""Uploading, reading, listing and erasing responses."""

import logging
from contextlib import suppress
from uuid import UUID

from django.core.files import File
from django.db import InterfaceError, OperationalError
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging, waiting
from api.parsers import UploadParser
from api.problems import Problem
from api.schema import problems
from api.serializers import inputs, outputs
from api.serializers.results import PastScore, Result
from api.views.base import PlatformView
from prosody_core.audio.formats import HEADER_BYTES, check_header
from prosody_core.errors import UnscorableError
from scoring.models import Response
from scoring.records import uploads
from scoring.records.describe import RESULT_RELATIONS, Summary, for_summary
from scoring.records.erasure import erase_response
from scoring.records.search import find_responses, order_for

logger = logging.getLogger(__name__)

PREFER = OpenApiParameter(
    "Prefer", str, "header", description=f"`wait=N` holds the request for a result, up to {waiting.MAX_WAIT_SECONDS} s."
)
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "maxLength": 255},
    "header",
    description="A retry with the same key and content returns the first response.",
)


class Responses(PlatformView):
    parser_classes = [UploadParser]

    @extend_schema(
        operation_id="list_responses",
        summary="List responses, newest first",
        parameters=[inputs.ResponseQuery],
        responses=outputs.page_of(Summary),
    )
    def get(self, request: Request) -> Answer:
        query = self.query(inputs.ResponseQuery)
        filters = {name: value for name, value in query.items() if name not in ("cursor", "limit")}
        rows = for_summary(find_responses(self.platform, **filters))
        return paging.page(request, query, rows, Summary.of, order_for(filters))

    @extend_schema(
        operation_id="upload_response",
        summary="Upload a recording to be scored",
        parameters=[PREFER, IDEMPOTENCY_KEY],
        request=inputs.Upload,
        responses={
            200: OpenApiResponse(Result, "It was finished within the wait that was asked for"),
            202: OpenApiResponse(Result, "The audio and its record are stored"),
            **problems(409, 422),
        },
    )
    def post(self, request: Request) -> Answer:
        fields = self.body(inputs.Upload)
        if len(request.FILES.getlist("audio")) > 1:
            raise ValidationError({"audio": "Send one recording in each request."})
        _check_format(fields["audio"])
        try:
            response, is_new = uploads.accept(self.platform, idempotency_key=_idempotency_key(request), **fields)
        except uploads.KeyReusedError:
            raise Problem(422, "idempotency_key_reused", "This Idempotency-Key was sent with other content.") from None
        logger.info("Upload accepted" if is_new else "Upload repeated", extra={"response": response.pk})

        headers = {"Location": reverse("response", args=[response.pk])}
        if not is_new:
            headers["Idempotent-Replayed"] = "true"
        seconds = waiting.preferred_wait(request)
        if seconds or not is_new:
            # The upload is safe, so losing the database now must not make it look refused.
            with suppress(OperationalError, InterfaceError):
                waiting.wait_for_result(response.pk, seconds)
                response = self.find_response(response.pk, *RESULT_RELATIONS)
        is_answered = seconds and response.status not in Response.PENDING
        return Answer(Result.of(response), 200 if is_answered else 202, headers=headers)


def _check_format(audio: File) -> None:
    try:
        check_header(audio.read(HEADER_BYTES))
    except UnscorableError as error:
        raise Problem(415, error.reason.code, error.reason.message) from None


def _idempotency_key(request: Request) -> str:
    key = request.META.get("HTTP_IDEMPOTENCY_KEY", "")
    if len(key) > 255 or "\0" in key:
        raise ValidationError({"Idempotency-Key": "Must be text of at most 255 characters."})
    return key


class OneResponse(PlatformView):
    @extend_schema(
        operation_id="get_response",
        summary="Get a response's status and result",
        parameters=[PREFER],
        responses=Result,
    )
    def get(self, request: Request, id: UUID) -> Answer:
        response = self.find_response(id, *RESULT_RELATIONS)
        if response.status in Response.PENDING and (seconds := waiting.preferred_wait(request)):
            waiting.wait_for_result(id, seconds)
            response = self.find_response(id, *RESULT_RELATIONS)
        return Answer(Result.of(response))

    @extend_schema(
        operation_id="erase_response", summary="Erase a response and all that came of it", responses={204: None}
    )
    def delete(self, request: Request, id: UUID) -> Answer:
        erase_response(self.find_response(id))
        logger.info("Response erased", extra={"response": id})
        return Answer(status=204)


class ScoreHistory(PlatformView):
    @extend_schema(
        operation_id="list_scores",
        summary="List every score that a response has had, newest first",
        parameters=[inputs.PageQuery],
        responses=outputs.page_of(PastScore),
    )
    def get(self, request: Request, id: UUID) -> Answer:
        return paging.page(request, self.query(inputs.PageQuery), self.find_response(id).scores.all(), PastScore.of)
