"""People's ratings of a response."""

from uuid import UUID

from django.db.models import Q
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.serializers import outputs
from api.serializers.ratings import NewRating, RatingQuery, StoredRating
from api.views.base import PlatformView
from scoring.models import Rating
from scoring.records.ratings.raters import find_or_add_rater
from scoring.records.ratings.writes import add_rating


class Ratings(PlatformView):
    @extend_schema(
        operation_id="list_ratings",
        summary="List a response's ratings",
        description="Each rater's latest rating, and their blind one if that is earlier. Newest first.",
        parameters=[RatingQuery],
        responses=outputs.page_of(StoredRating),
    )
    def get(self, request: Request, id: UUID) -> Answer:
        ratings, query = Rating.objects.filter(response=self.find_response(id)).with_standing(), self.query(RatingQuery)
        if not query["history"]:
            ratings = ratings.standing().filter(Q(is_counted=True) | Q(is_replaced=False))
        return paging.page(request, query, ratings, StoredRating.of)

    @extend_schema(
        operation_id="rate_response",
        summary="Add a rating",
        description="Ratings train and evaluate models. They do not change the response's score.",
        request=NewRating,
        responses={
            200: OpenApiResponse(StoredRating, "The rater had rated it before. That rating stays on record"),
            201: OpenApiResponse(StoredRating, "It is the rater's first"),
        },
    )
    def post(self, request: Request, id: UUID) -> Answer:
        response, fields = self.find_response(id), self.body(NewRating)
        rater = find_or_add_rater(self.platform, fields["rater_name"])
        rating = add_rating(response, rater, source=Rating.Source.API, **fields)
        theirs = Rating.objects.filter(response=response, rater=rater).on_scale(rating.scale).with_standing()
        is_first = not theirs.standing().filter(pk__lt=rating.pk).exists()
        return Answer(StoredRating.of(theirs.get(pk=rating.pk)), 201 if is_first else 200)
