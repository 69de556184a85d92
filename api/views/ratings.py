"""People's ratings of a response."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.serializers import inputs, outputs
from api.views.base import PlatformView
from scoring.models import Rating
from scoring.records.describe import timestamp
from scoring.records.locks import lock_responses


def _describe(rating: Rating) -> dict[str, Any]:
    return {
        "rater": rating.rater,
        **rating.values,
        "scale": [rating.scale_low, rating.scale_high],
        "blind": rating.blind,
        "note": rating.note,
        "source": rating.source,
        "created_at": timestamp(rating.created_at),
    }


class Ratings(PlatformView):
    @extend_schema(
        operation_id="list_ratings",
        summary="List a response's ratings",
        parameters=[inputs.PageQuery],
        responses=outputs.page_of(outputs.StoredRating),
    )
    def get(self, request: Request, id: UUID) -> Answer:
        ratings = self.find_response(id).ratings.all()
        return paging.page(request, self.query(inputs.PageQuery), ratings, _describe)

    @extend_schema(
        operation_id="rate_response",
        summary="Add a rating",
        description="Ratings train and evaluate models. They do not change the response's score.",
        request=inputs.NewRating,
        responses={
            200: OpenApiResponse(outputs.StoredRating, "It replaced the rater's earlier rating"),
            201: OpenApiResponse(outputs.StoredRating, "It is the rater's first"),
        },
    )
    def post(self, request: Request, id: UUID) -> Answer:
        self.find_response(id)
        fields = self.body(inputs.NewRating)
        identity = {name: fields.pop(name) for name in ("rater", "scale_low", "scale_high")}
        fields |= {"source": Rating.Source.API, "user": None, "created_at": timezone.now()}
        with transaction.atomic():
            lock_responses([id])
            rating, is_new = self.find_response(id).ratings.update_or_create(**identity, defaults=fields)
        return Answer(_describe(rating), 201 if is_new else 200)
