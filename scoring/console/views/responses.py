"""Finding, reading, hearing, overriding, erasing and trying responses."""

import logging
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse
from django.views.decorators.http import require_POST

from prosody_core.errors import ProsodyError
from prosody_core.result import describe_measurement
from scoring.console import presenting, review
from scoring.console.access import PlatformRequest, find_response
from scoring.console.filters import ResponseFilter
from scoring.console.forms import OverrideForm, UploadForm
from scoring.console.pages import go, newest_first, posted, refusals_shown, show
from scoring.models import SCORE_NAMES, Rating, Response
from scoring.records import history, uploads
from scoring.records.describe import RESULT_RELATIONS, SUMMARY_RELATIONS
from scoring.records.downloads import audio_attachment, textgrid_attachment
from scoring.records.erasure import erase_response
from scoring.records.playback import playable
from scoring.records.sittings import scale_for_override

logger = logging.getLogger(__name__)


def for_table(rows: QuerySet[Response]) -> QuerySet[Response]:
    """The related rows are fetched apart: joins would let the database choose another order to search in."""
    bulky = ("supplied_transcript", "prompt", "passage", "metadata", "groups")
    return rows.defer(*bulky).prefetch_related(*SUMMARY_RELATIONS)


def index(request: PlatformRequest) -> HttpResponse:
    form = ResponseFilter(request.platform, data=request.GET)
    return show(request, "responses", "Responses", form=form, page=newest_first(request, for_table(form.responses())))


def detail(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    response = find_response(request, response_id, *RESULT_RELATIONS, "machine_score")
    if not (request.is_admin or review.own_ratings(response, request.user).exists()):
        return go(request, "rate", response.pk)
    if response.status not in Response.PENDING:
        review.reveal(response, request.user)
    return _show_response(request, response, _override_form(response))


def _show_response(request: PlatformRequest, response: Response, override_form: OverrideForm) -> HttpResponse:
    if response.status in Response.PENDING:
        return show(request, "pending", "Response", reload=True, response=response)
    measurement = response.load_measurement()
    described = describe_measurement(measurement, response.current_score.standings if response.current_score else None)
    stored = getattr(response, "stored_analysis", None)
    ratings = list(
        Rating.objects.filter(response=response).with_standing().select_related("rater__user").order_by("pk")
    )
    own = [rating for rating in ratings if rating.rater.user_id == request.user.pk]
    return show(
        request,
        "response",
        "Response",
        response=response,
        score=response.current_score,
        explanations=presenting.explain(response.machine_score if response.overridden else response.current_score),
        summary=described["summary"],
        feedback=described["feedback"],
        metrics=presenting.metrics_by_family(described["metrics"]),
        timeline=measurement.analysis and presenting.timeline(measurement.analysis, described),
        states=stored and stored.states,
        history=response.scores.defer("explanations").order_by("-pk"),
        ratings=ratings if request.is_admin else own,
        has_rated=bool(own),
        override_form=override_form,
    )


def _override_form(response: Response, **options: object) -> OverrideForm:
    scale = scale_for_override(response)
    return OverrideForm(scale.low, scale.high, None, **options)


@require_POST
def override(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    response = find_response(request, response_id, *RESULT_RELATIONS)
    form = _override_form(response, data=request.POST)
    if not form.is_valid():
        return _show_response(request, response, form)
    given = {name: form.cleaned_data[name] for name in SCORE_NAMES if form.cleaned_data[name] is not None}
    with refusals_shown(request):
        history.override(response, given, author=request.user.get_username(), reason=form.cleaned_data["reason"])
        messages.success(request, "The score is overridden.")
    return go(request, "response", response.pk)


def audio(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    try:
        with find_response(request, response_id).open_audio() as file:
            return HttpResponse(playable(file), "audio/wav")
    except FileNotFoundError:
        return _audio_gone()
    except ProsodyError as error:
        return HttpResponse(f"This recording cannot be played. {error}", "text/plain; charset=utf-8", status=422)


def original(request: PlatformRequest, response_id: UUID) -> FileResponse | HttpResponse:
    try:
        return audio_attachment(find_response(request, response_id))
    except FileNotFoundError:
        return _audio_gone()


def _audio_gone() -> HttpResponse:
    return HttpResponse("The audio is no longer kept.", "text/plain", status=410)


def textgrid(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    found = textgrid_attachment(find_response(request, response_id, *RESULT_RELATIONS))
    return found or HttpResponse("The response has no analysis.", "text/plain", status=409)


def erase(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    response = find_response(request, response_id)
    if request.method != "POST":
        return show(request, "erase", "Erase this response?", response=response, test_taker=response.test_taker)
    erase_response(response)
    logger.info("Response erased", extra={"response": response_id, "user": request.user.pk})
    messages.success(request, "The response is erased.")
    return go(request, "responses")


def upload(request: PlatformRequest) -> HttpResponse:
    form = UploadForm(request.platform, **posted(request))
    if form.is_valid():
        with refusals_shown(request):
            response, _ = uploads.accept(request.platform, metadata={"source": "console"}, **form.cleaned_data)
            return go(request, "response", response.pk)
    return show(request, "try", "Try a recording", form=form)
