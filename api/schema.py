"""What every operation of the OpenAPI schema shares."""

from functools import cache
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse

from api.problems import MEDIA_TYPE
from api.serializers import outputs
from api.serializers.fields import Strict

_PROBLEMS = {
    400: "The request is invalid",
    401: "The API key is missing or not valid",
    404: "There is no such record on this platform",
    409: "The record's present state does not allow it",
    410: "The audio has been deleted",
    413: "The request is too large",
    415: "The format is not supported",
    422: "The idempotency key was used for other content",
    429: "The platform's rate limit is reached; see Retry-After",
    503: "The database or the storage is unavailable; see Retry-After",
}


def problems(*statuses: int) -> dict[Any, OpenApiResponse]:
    return {(status, MEDIA_TYPE): OpenApiResponse(outputs.Problem, _PROBLEMS[status]) for status in statuses}


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        statuses = [
            400,
            401,
            429,
            503,
            *([404] if "{" in self.path else []),
            *([413, 415] if self.method == "POST" else []),
        ]
        shared = {
            str(status): self._get_response_for_code(response, str(status), [media_type])
            for (status, media_type), response in problems(*statuses).items()
        }
        return dict(sorted((shared | super()._get_response_bodies(direction)).items()))

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict:
        schema = super()._map_basic_serializer(serializer, direction)
        return schema | {"additionalProperties": False} if isinstance(serializer, Strict) else schema


@cache
def _document() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


@csrf_exempt
def serve(request: HttpRequest) -> JsonResponse:
    """Built once: it needs no key, and building it is slow."""
    return JsonResponse(_document())


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "api.access.KeyAuthentication"
    name = "ApiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
