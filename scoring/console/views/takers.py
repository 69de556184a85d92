"""Test-takers and their progress."""

import logging

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse

from scoring.console.access import PlatformRequest
from scoring.console.filters import Search
from scoring.console.pages import go, newest_first, show
from scoring.console.progress import progress_charts
from scoring.console.views.responses import for_table
from scoring.models import Response
from scoring.records.erasure import erase_test_taker
from scoring.records.sitting_assembly import assemble

logger = logging.getLogger(__name__)

SITTINGS_SHOWN = 30


def index(request: PlatformRequest) -> HttpResponse:
    form = Search(request.platform, data=request.GET)
    theirs = Response.objects.filter(test_taker=OuterRef("pk")).values("test_taker")
    count = Subquery(theirs.annotate(count=Count("pk")).values("count"))
    page = newest_first(request, form.test_takers().annotate(response_count=count))
    return show(request, "test_takers", "Test-takers", form=form, page=page)


def detail(request: PlatformRequest, test_taker_id: int) -> HttpResponse:
    test_taker = request.platform.test_takers.get(pk=test_taker_id)
    sittings = assemble(request.platform, test_taker.sittings.select_related("final").order_by("-pk")[:SITTINGS_SHOWN])
    return show(
        request,
        "test_taker",
        "Test-taker",
        test_taker=test_taker,
        sittings=sittings,
        is_cut_short=len(sittings) == SITTINGS_SHOWN,
        charts=progress_charts(sittings[::-1]),
        page=newest_first(request, for_table(test_taker.responses.all())),
    )


def erase(request: PlatformRequest, test_taker_id: int) -> HttpResponse:
    test_taker = request.platform.test_takers.get(pk=test_taker_id)
    if request.method != "POST":
        return show(request, "erase", "Erase this test-taker?", test_taker=test_taker)
    erase_test_taker(test_taker)
    logger.info("Test-taker erased", extra={"user": request.user.pk})
    messages.success(request, "The test-taker is erased.")
    return go(request, "test_takers")
