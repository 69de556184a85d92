"""Finding, reading, finalising and exporting sittings, and editing the levels that their results fall in."""

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.views.decorators.http import require_POST

from scoring.console.access import PlatformRequest
from scoring.console.pages import go, newest_first, posted, refusals_shown, show
from scoring.console.sitting_forms import FinaliseForm, LevelsForm, SittingSearch
from scoring.jobs import retries
from scoring.records import levels, sitting_exports
from scoring.records.sitting_assembly import (
    RUNNING_ITEMS,
    SittingStatus,
    assemble,
    assemble_one,
    find_sittings,
)
from scoring.records.sittings import finalise


def index(request: PlatformRequest) -> HttpResponse:
    form = SittingSearch(request.GET)
    page = newest_first(request, find_sittings(request.platform, **form.filters))
    return show(request, "sittings", "Sittings", form=form, page=page, sittings=assemble(request.platform, page.rows))


def export(request: PlatformRequest) -> StreamingHttpResponse:
    return sitting_exports.as_csv_attachment(request.platform, SittingSearch(request.GET).filters)


def detail(request: PlatformRequest, sitting_id: int) -> HttpResponse:
    sitting = assemble_one(request.platform, sitting_id)
    is_open = sitting.status not in (SittingStatus.FINALISED, SittingStatus.RUNNING)
    form = FinaliseForm(sitting, **posted(request)) if is_open else None
    if form and form.is_valid():
        with refusals_shown(request):
            finalise(sitting.record, form.weights, form.waivers)
            messages.success(request, "The sitting is finalised.")
            return go(request, "sitting", sitting_id)
    elif request.method == "POST" and not form:
        messages.error(request, f"Nothing was changed: the sitting is {sitting.status}.")
        return go(request, "sitting", sitting_id)
    return show(
        request,
        "sitting",
        "Sitting",
        sitting=sitting,
        form=form,
        rows=form.rows if form else [(row, None, None) for row in sitting.items],
        can_retry=bool(retries.worth_retrying(sitting)),
        running_items=RUNNING_ITEMS,
    )


@require_POST
def retry(request: PlatformRequest, sitting_id: int) -> HttpResponse:
    if retries.retry(assemble_one(request.platform, sitting_id)):
        messages.success(request, "What failed is queued to be analysed again.")
    else:
        messages.error(request, "There is nothing to retry: it is queued already, or its audio is no longer kept.")
    return go(request, "sitting", sitting_id)


def edit_levels(request: PlatformRequest) -> HttpResponse:
    present = levels.active_levels(request.platform)
    form = LevelsForm(present, **posted(request))
    if form.is_valid():
        with refusals_shown(request):
            levels.set_levels(request.platform, form.levels)
            messages.success(request, "The levels are saved.")
            return go(request, "levels")
    return show(request, "levels", "Levels", form=form, scale=present.scale)


@require_POST
def reset_levels(request: PlatformRequest) -> HttpResponse:
    levels.reset_levels(request.platform)
    messages.success(request, "The levels are back to their defaults.")
    return go(request, "levels")
