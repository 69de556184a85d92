"""Reading, finalising and exporting sittings, and the levels that their results fall in."""

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response as Answer

from api import paging
from api.schema import problems
from api.serializers import outputs
from api.serializers.sittings import EditedLevels, Finalise, Levels, Retried, SittingFilter, SittingQuery
from api.views.base import PlatformView
from prosody_core.errors import InputError
from scoring.jobs import retries
from scoring.models.levels import Level
from scoring.records import levels, sitting_exports
from scoring.records.describe_sittings import Sitting
from scoring.records.sitting_assembly import assemble, assemble_one, find_sittings
from scoring.records.sittings import finalise


class Sittings(PlatformView):
    @extend_schema(
        operation_id="list_sittings",
        summary="List sittings, newest first",
        parameters=[SittingQuery],
        responses=outputs.page_of(Sitting),
    )
    def get(self, request: Request) -> Answer:
        query = self.query(SittingQuery)
        filters = {name: value for name, value in query.items() if name not in ("cursor", "limit")}
        answer = paging.page(request, query, find_sittings(self.platform, **filters), lambda row: row)
        answer.data["results"] = list(map(Sitting.of, assemble(self.platform, answer.data["results"])))
        return answer


class OneSitting(PlatformView):
    @extend_schema(operation_id="get_sitting", summary="Get a sitting's result and items", responses=Sitting)
    def get(self, request: Request, id: int) -> Answer:
        return Answer(Sitting.of(assemble_one(self.platform, id)))


class FinaliseSitting(PlatformView):
    @extend_schema(
        operation_id="finalise_sitting",
        summary="Finalise a sitting",
        description="Its result is stored. It then takes no more uploads, and only a reviewer's override changes it.",
        request=Finalise,
        responses={200: Sitting, **problems(409)},
    )
    def post(self, request: Request) -> Answer:
        fields = self.body(Finalise)
        sitting = find_sittings(self.platform, test_taker=fields["test_taker"], sitting=fields["sitting"] or "").get()
        return Answer(Sitting.of(finalise(sitting, fields["items"], fields["waive"])))


class RetrySitting(PlatformView):
    @extend_schema(
        operation_id="retry_sitting",
        summary="Analyse a sitting's failed items again",
        description="Only `failed` responses that still have their audio are queued. The sitting is then `pending`.",
        request=None,
        responses={202: Retried},
    )
    def post(self, request: Request, id: int) -> Answer:
        return Answer(Retried.of({"queued": retries.retry(assemble_one(self.platform, id))}), 202)


class SittingsCsv(PlatformView):
    @extend_schema(
        operation_id="export_sittings_csv",
        summary="Export sittings as CSV",
        parameters=[SittingFilter],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return sitting_exports.as_csv_attachment(self.platform, self.query(SittingFilter))


class SittingsJsonLines(PlatformView):
    @extend_schema(
        operation_id="export_sittings_json_lines",
        summary="Export sittings and their items as JSON Lines",
        parameters=[SittingFilter],
        responses={(200, "application/jsonl"): OpenApiTypes.STR},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        return sitting_exports.as_json_lines_attachment(self.platform, self.query(SittingFilter))


class ActiveLevels(PlatformView):
    http_method_names = ["get", "head", "put", "delete"]

    @extend_schema(operation_id="get_levels", summary="Get the levels of the active scale", responses=Levels)
    def get(self, request: Request) -> Answer:
        return Answer(Levels.of(levels.active_levels(self.platform)))

    @extend_schema(
        operation_id="edit_levels",
        summary="Edit the levels' names, descriptors and cuts",
        description="New scores and open sittings follow at once, stored scores at the next rescoring, and finalised "
        "results never.",
        request=EditedLevels,
        responses={200: Levels, **problems(413, 415)},
    )
    def put(self, request: Request) -> Answer:
        edited = [Level(**fields) for fields in self.body(EditedLevels)["levels"]]
        try:
            return Answer(Levels.of(levels.set_levels(self.platform, edited)))
        except InputError as error:
            raise ValidationError({"levels": str(error)}) from None

    @extend_schema(operation_id="reset_levels", summary="Go back to the default levels", responses={200: Levels})
    def delete(self, request: Request) -> Answer:
        return Answer(Levels.of(levels.reset_levels(self.platform)))
