"""Every error as RFC 9457 problem details, with a stable `code`."""

import logging
import sys
from http import HTTPStatus
from typing import Any

from django.core.exceptions import DisallowedHost, ObjectDoesNotExist, RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.serializers import as_serializer_error

from api.serializers import outputs
from scoring.records.errors import ConflictError
from scoring.records.paging import BadCursorError
from scoring.runtime.logs import request_id

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5
_FRAMEWORK_CODES = {
    400: "malformed_request",
    401: "unauthenticated",
    405: "method_not_allowed",
    429: "rate_limited",
}


class Problem(Exception):
    def __init__(self, status: int, code: str, detail: str, **extensions: Any) -> None:
        super().__init__(code)
        self.status, self.code, self.detail, self.extensions = status, code, detail, extensions

    def response(self) -> HttpResponse:
        body = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "request_id": request_id.get(),
            **self.extensions,
        }
        return JsonResponse(outputs.Problem.of(body), status=self.status, content_type=MEDIA_TYPE)


def handle_exception(error: Exception, context: object) -> HttpResponse:
    problem = _as_problem(error)
    response = problem.response()
    if problem.status >= 500:
        logger.error("A request failed", exc_info=error)
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if problem.status in (429, 503):
        response["Retry-After"] = str(getattr(error, "wait", RETRY_SECONDS))
    return response


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case Http404() | ObjectDoesNotExist():
            return Problem(404, "not_found", "There is no such record on this platform.")
        case BadCursorError():
            return Problem(404, "no_such_page", "Use the `next` link of an earlier page, unchanged.")
        case exceptions.ValidationError():
            errors = {name: _messages(found) for name, found in as_serializer_error(error).items()}
            detail = " ".join(f"{name}: {' '.join(messages)}" for name, messages in errors.items())
            return Problem(400, "invalid_request", detail, errors=errors)
        case exceptions.UnsupportedMediaType():
            detail = "Set Content-Type to multipart/form-data for an upload, and to application/json otherwise."
            return Problem(415, "unsupported_media_type", detail)
        case exceptions.APIException():
            return Problem(error.status_code, _FRAMEWORK_CODES.get(error.status_code, error.default_code), str(error))
        case ConflictError():
            return Problem(409, error.code, str(error))
        case RequestDataTooBig():
            return Problem(413, "request_too_large", "The request's fields are too large.")
        case SuspiciousOperation() | UnreadablePostError():
            return Problem(400, "malformed_request", "The request was cut off, or has too many parts.")
        case OperationalError() | InterfaceError():
            return Problem(503, "database_unavailable", "The database is unreachable or full. Try again.")
        case OSError():
            return Problem(503, "storage_unavailable", "The audio storage is unreachable or full. Try again.")
    return _internal_error()


def _internal_error() -> Problem:
    return Problem(500, "internal_error", "Something went wrong. The operator can find it by the request id.")


def _messages(found: Any) -> list[str]:
    if isinstance(found, str):
        return [found]
    if isinstance(found, dict):
        return [f"{name}: {message}" for name, inner in found.items() for message in _messages(inner)]
    return [message for inner in found for message in _messages(inner)]


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    """Unlike Django's own, it does not redirect to add a slash: clients would repeat a POST as a GET."""
    return Problem(404, "not_found", "There is no such route. Routes end in a slash; /api/docs/ lists them.").response()


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return Problem(400, "unknown_host", "The operator must add this host to PROSODIST_ALLOWED_HOSTS.").response()
    if request.path.startswith("/admin/"):
        return defaults.bad_request(request, exception)
    return Problem(400, "malformed_request", "The request cannot be read.").response()


def page_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return defaults.page_not_found(request, exception) if request.path.startswith("/admin/") else no_such_route(request)


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(error := sys.exception(), OperationalError | InterfaceError | OSError):
        return refusal(request, error)
    return defaults.server_error(request) if request.path.startswith("/admin/") else _internal_error().response()


def refusal(request: HttpRequest, error: Exception) -> HttpResponse:
    """The problem document, or for the console its sentence alone, as the console's pages need the database."""
    problem = _as_problem(error)
    response = problem.response()
    if request.path.startswith("/admin/"):
        response = HttpResponse(problem.detail, "text/plain; charset=utf-8", problem.status)
    if problem.status == 503:
        response["Retry-After"] = str(RETRY_SECONDS)
    return response
