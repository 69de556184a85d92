"""What every operation of the OpenAPI schema shares."""

from functools import cache
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse, OpenApiWebhook, extend_schema

from api.problems import MEDIA_TYPE
from api.serializers import outputs
from api.serializers.fields import Name, Strict
from scoring.records.describe import Message
from scoring.records.describe_sittings import SittingMessage

_PROBLEMS = {
    400: "The request is invalid",
    401: "The API key is missing or not valid",
    404: "There is no such record or page on this platform",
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
        if not self.path.startswith("/api/"):  # a webhook, which the platform answers
            return super()._get_response_bodies(direction)
        statuses = [400, 401, 404, 429, 503, *([413, 415] if self.method == "POST" else [])]
        shared = {
            str(status): self._get_response_for_code(response, str(status), [media_type])
            for (status, media_type), response in problems(*statuses).items()
        }
        return dict(sorted((shared | super()._get_response_bodies(direction)).items()))

    def _insert_field_validators(self, field: Any, schema: dict) -> None:
        super()._insert_field_validators(field, schema)
        if isinstance(field, Name) and "oneOf" in schema:
            # The library adds "or blank", but the pattern admits blank too, and matching both would be invalid.
            schema.update(schema.pop("oneOf")[0])

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict:
        schema = super()._map_basic_serializer(serializer, direction)
        return schema | {"additionalProperties": False} if isinstance(serializer, Strict) else schema


WEBHOOK = OpenApiWebhook(
    "response-changed",
    extend_schema(
        operation_id="receive_webhook",
        summary="A response's result has changed",
        description="Posted to each of the platform's endpoints, and signed as Standard Webhooks specifies.",
        request=Message,
        responses={"2XX": OpenApiResponse(description="Any other answer is retried")},
    ),
)
SITTING_WEBHOOK = OpenApiWebhook(
    "sitting-changed",
    extend_schema(
        operation_id="receive_sitting_webhook",
        summary="A sitting is finalised, or an override has changed its result since",
        description="Sent and signed as for a response. Of two messages about one sitting, keep the higher `revision`.",
        request=SittingMessage,
        responses={"2XX": OpenApiResponse(description="Any other answer is retried")},
    ),
)


def add_webhook_components(result: dict[str, Any], generator: SchemaGenerator, **_: Any) -> dict[str, Any]:
    """drf-spectacular lists the components before it has read the webhooks, and so leaves theirs out."""
    return result | {"components": generator.registry.build({})}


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
