"""Reading request bodies, within limits."""

from collections.abc import Iterable, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.utils.http import parse_header_parameters
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser, DataAndFiles, JSONParser

from api.problems import Problem
from prosody_core.audio.formats import MAX_BYTES, check_size
from prosody_core.errors import UnscorableError

MAX_UPLOAD_BYTES = MAX_BYTES + 1_000_000
"""The audio and the other fields."""


class IgnoreAccept(DefaultContentNegotiation):
    """Each route has one format, so there is nothing to negotiate."""

    def select_renderer(self, request: object, renderers: Iterable, format_suffix: str | None = None) -> tuple:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class BoundedJSONParser(JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


class UploadParser(BaseParser):
    """Multipart that stops at the size limit, and takes no request that was cut off."""

    media_type = "multipart/form-data"

    def parse(self, stream: IO, media_type: str | None = None, parser_context: Mapping | None = None) -> Any:
        meta = (parser_context or {})["request"].META
        refuse_if_large(int(meta["CONTENT_LENGTH"]) - (MAX_UPLOAD_BYTES - MAX_BYTES))
        body = _Remembering(stream)
        try:
            fields, files = MultiPartParser(meta, body, [_Spool()], "utf-8").parse()  # type: ignore[arg-type]
        except MultiPartParserError as error:
            raise ParseError(f"The multipart body cannot be read: {error}") from None
        boundary = parse_header_parameters(meta["CONTENT_TYPE"])[1]["boundary"]
        if f"--{boundary}--".encode() not in body.tail:
            raise ParseError("The request was cut off before its end.")
        return DataAndFiles(fields, files)


def refuse_if_large(size: int) -> None:
    try:
        check_size(size)
    except UnscorableError as error:
        raise Problem(413, error.reason.code, error.reason.message) from None


class _Remembering:
    def __init__(self, stream: IO) -> None:
        self.stream, self.tail = stream, b""

    def read(self, size: int) -> bytes:
        chunk = self.stream.read(size)
        self.tail = (self.tail + chunk[-1024:])[-1024:]
        return chunk


class _Spool(FileUploadHandler):
    """A large file goes to a temporary one with no name, so that a kill leaves nobody's voice on the disk."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        if self.field_name != "audio":
            raise ParseError("Only `audio` is a file. Send the others as text: with curl, -F 'transcript=<words.txt'.")
        self.spool = SpooledTemporaryFile(max_size=2_000_000)  # noqa: SIM115 - closed with the request

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        refuse_if_large(start + len(raw_data))
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.spool.seek(0)
        return UploadedFile(self.spool, "audio", size=file_size)
