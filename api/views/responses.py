"""Uploading, reading, listing and erasing responses."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from django.core.files import File
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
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
from api.views.base import PlatformView
from prosody_core.audio.formats import HEADER_BYTES, check_header
from prosody_core.errors import UnscorableError
from scoring.models import Platform, Response, Score
from scoring.records import uploads
from scoring.records.describe import (
    RESULT_RELATIONS,
    SUMMARY_RELATIONS,
    describe_result,
    describe_score,
    summarise,
    timestamp,
)
from scoring.records.erasure import erase_response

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


def select_responses(platform: Platform, query: dict[str, Any]) -> tuple[QuerySet[Response], Sequence[str]]:
    """The rows that a validated `ResponseFilter` asks for, and their order."""
    columns = {"sitting": "sitting_name", "item": "item", "status": "status", "changed_since": "updated_at__gte"}
    rows = platform.responses.all()
    if "test_taker" in query:
        # Looked up first, or the database may walk the whole platform in order to find one person's few responses.
        owner = platform.test_takers.filter(external_id=query["test_taker"]).first()
        rows = owner.responses.all() if owner else rows.none()
    rows = rows.filter(**{column: query[name] for name, column in columns.items() if name in query})
    order = ("updated_at", "pk") if "changed_since" in query else paging.NEWEST_FIRST
    bulky = ("supplied_transcript", "prompt", "passage", "current_score__explanations")
    return rows.select_related(*SUMMARY_RELATIONS).defer(*bulky), order


class Responses(PlatformView):
    parser_classes = [UploadParser]

    @extend_schema(
        operation_id="list_responses",
        summary="List responses, newest first",
        parameters=[inputs.ResponseQuery],
        responses=outputs.page_of(outputs.Summary),
    )
    def get(self, request: Request) -> Answer:
        query = self.query(inputs.ResponseQuery)
        rows, order = select_responses(self.platform, query)
        return paging.page(request, query, rows, summarise, order)

    @extend_schema(
        operation_id="upload_response",
        summary="Upload a recording to be scored",
        parameters=[PREFER, IDEMPOTENCY_KEY],
        request=inputs.Upload,
        responses={
            200: OpenApiResponse(outputs.Result, "It was finished within the wait that was asked for"),
            202: OpenApiResponse(outputs.Result, "The audio and its record are stored"),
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
        return Answer(describe_result(response), 200 if is_answered else 202, headers=headers)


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
        responses=outputs.Result,
    )
    def get(self, request: Request, id: UUID) -> Answer:
        response = self.find_response(id, *RESULT_RELATIONS)
        if response.status in Response.PENDING and (seconds := waiting.preferred_wait(request)):
            waiting.wait_for_result(id, seconds)
            response = self.find_response(id, *RESULT_RELATIONS)
        return Answer(describe_result(response))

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
        responses=outputs.page_of(outputs.PastScore),
    )
    def get(self, request: Request, id: UUID) -> Answer:
        response = self.find_response(id)
        return paging.page(request, self.query(inputs.PageQuery), response.scores.all(), partial(_past_score, response))


def _past_score(response: Response, score: Score) -> dict[str, Any]:
    return describe_score(score) | {
        "kind": score.kind,
        "current": score.pk == response.current_score_id,
        "flags": score.flags,
        "explanations": score.explanations,
        "created_at": timestamp(score.created_at),
    }
