from typing import Any, cast
from uuid import UUID

from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from scoring.models import Platform, Response


class PlatformView(APIView):
    """Reach records only through `self.platform`: another platform's then do not exist."""

    http_method_names = ["get", "head", "post", "delete"]

    @property
    def platform(self) -> Platform:
        return cast(Platform, self.request.auth)

    def find_response(self, id: UUID, *relations: str) -> Response:
        found = self.platform.responses.filter(pk=id)
        return (found.select_related(*relations) if relations else found).get()

    def query(self, kind: type[Serializer]) -> dict[str, Any]:
        return self._validate(kind, self.request.query_params.dict())

    def body(self, kind: type[Serializer]) -> dict[str, Any]:
        return self._validate(kind, self.request.data)

    def _validate(self, kind: type[Serializer], data: Any) -> dict[str, Any]:
        serializer = kind(data=data, context={"platform": self.platform})
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response["Cache-Control"] = "no-store"
        return super().finalize_response(request, response, *args, **kwargs)
