"""Audio, TextGrids and exports."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import UUID

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from api import exports
from api.problems import Problem
from api.schema import problems
from api.serializers import inputs
from api.views.base import PlatformView
from scoring.records.downloads import attachment_header, audio_attachment, textgrid_attachment
from scoring.records.search import find_responses, order_for


class Audio(PlatformView):
    @extend_schema(
        operation_id="download_audio",
        summary="Download the audio, byte for byte as uploaded",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY, **problems(410)},
    )
    def get(self, request: Request, id: UUID) -> FileResponse:
        try:
            return audio_attachment(self.find_response(id))
        except FileNotFoundError:
            raise Problem(410, "audio_deleted", "The audio is no longer kept.") from None


class TextGrid(PlatformView):
    @extend_schema(
        operation_id="download_textgrid",
        summary="Download the analysis as a Praat TextGrid",
        responses={(200, "text/plain"): OpenApiTypes.STR, **problems(409)},
    )
    def get(self, request: Request, id: UUID) -> HttpResponse:
        attachment = textgrid_attachment(self.find_response(id, "stored_analysis", "stored_features"))
        if attachment is None:
            raise Problem(409, "no_analysis", "The response has not been analysed, or its audio could not be read.")
        return attachment


class Export(PlatformView):
    def stream(self, lines: Callable[..., Iterator[Any]], name: str, media_type: str) -> Any:
        filters = self.query(inputs.ResponseFilter)
        content = lines(find_responses(self.platform, **filters), order_for(filters))
        return StreamingHttpResponse(content, media_type, headers=attachment_header(name))


class CsvExport(Export):
    @extend_schema(
        operation_id="export_csv",
        summary="Export results and metrics as CSV",
        parameters=[inputs.ResponseFilter],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return self.stream(exports.csv_lines, "responses.csv", "text/csv; charset=utf-8")


class JsonLinesExport(Export):
    @extend_schema(
        operation_id="export_json_lines",
        summary="Export results and metrics as JSON Lines",
        parameters=[inputs.ResponseFilter],
        responses={(200, "application/jsonl"): OpenApiTypes.STR},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return self.stream(exports.json_lines, "responses.jsonl", "application/jsonl")
