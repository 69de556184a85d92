"""Test-takers and their progress."""

import logging
from collections import defaultdict

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse

from scoring.console.access import PlatformRequest
from scoring.console.archive import search_test_takers
from scoring.console.forms import Search
from scoring.console.pages import go, newest_first, show
from scoring.console.progress import progress_charts
from scoring.console.views.responses import for_table
from scoring.erasure import erase_test_taker
from scoring.models import Response, TestTaker
from scoring.sittings import combine

logger = logging.getLogger(__name__)

SITTINGS_SHOWN = 30


def index(request: PlatformRequest) -> HttpResponse:
    form = Search(request.GET)
    rows = search_test_takers(request.platform, form.cleaned_data["q"]) if form.is_valid() else TestTaker.objects.none()
    theirs = Response.objects.filter(test_taker=OuterRef("pk")).values("test_taker")
    page = newest_first(request, rows.annotate(response_count=Subquery(theirs.annotate(n=Count("pk")).values("n"))))
    return show(request, "test_takers", "Test-takers", form=form, page=page)


def detail(request: PlatformRequest, test_taker_id: int) -> HttpResponse:
    test_taker = request.platform.test_takers.get(pk=test_taker_id)
    latest = list(test_taker.sittings.order_by("-pk")[:SITTINGS_SHOWN])
    rows = Response.objects.filter(sitting__in=latest).select_related("current_score").order_by("pk")
    responses = list(rows.only("sitting", "item", "created_at", "speech_seconds", "current_score"))
    by_sitting = defaultdict(list)
    for response in responses:
        by_sitting[response.sitting_id].append(response)
    sittings = [(sitting, len(by_sitting[sitting.pk]), combine(by_sitting[sitting.pk])) for sitting in latest]
    return show(
        request,
        "test_taker",
        "Test-taker",
        test_taker=test_taker,
        sittings=sittings,
        is_cut_short=len(latest) == SITTINGS_SHOWN,
        charts=progress_charts([(sitting, combined) for sitting, _, combined in reversed(sittings)], responses),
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
