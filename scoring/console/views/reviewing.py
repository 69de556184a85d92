"""The review queue and its rating page. Nothing here may depend on a response's score or analysis."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from scoring.console import review
from scoring.console.access import PlatformRequest, find_response
from scoring.console.models import Encounter, ReviewPolicy
from scoring.console.pages import go, newest_first, posted, show
from scoring.console.rating_forms import RatingForm
from scoring.models import Rating, Response

MOST_BUTTONS = 21
SKIPPED_SHOWN = 20


def index(request: PlatformRequest) -> HttpResponse:
    waiting = review.waiting(request.platform, request.user)
    own = Rating.objects.filter(rater__in=request.platform.raters.filter(user=request.user)).with_standing()
    skipped = Encounter.objects.filter(user=request.user, skipped=True, response__platform=request.platform)
    return show(
        request,
        "review",
        "Review queue",
        total=len(set().union(*waiting.values())),
        # A count for each reason would tell a rater, as it fell, why a response had been queued.
        reasons=[(name, review.REASONS[name], len(ids)) for name, ids in waiting.items()] if request.is_admin else [],
        policy=ReviewPolicy.of(request.platform),
        page=newest_first(request, own.prefetch_related("response")),
        skipped=skipped.order_by("-pk").values_list("response", "response__item")[:SKIPPED_SHOWN],
    )


def next_response(request: PlatformRequest) -> HttpResponse:
    reason = request.GET.get("reason") if request.is_admin else None
    reason = reason if reason in review.REASONS else None
    response_id = review.draw(request.platform, request.user, reason)
    if response_id is None:
        messages.info(
            request, "Nothing more is waiting for you there." if reason else "Nothing more is waiting for you."
        )
        return go(request, "review")
    onward = go(request, "rate", response_id)
    onward["Location"] += f"?reason={reason or 'any'}"
    return onward


def rate(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    response, scale = find_response(request, response_id), request.platform.rating_scale
    earlier = review.own_ratings(response, request.user).last()
    given = earlier and {name: f"{value:g}" for name, value in earlier.values.items() if value is not None}
    initial = {**given, "note": earlier.note} if earlier and given else {}
    form = RatingForm(scale, initial=initial, **posted(request))
    if form.is_valid():
        rating = review.rate(response, request.user, form.cleaned_data, sees_scores=request.is_admin)
        messages.success(request, f"Your rating of {scale.show(rating.delivery)} is saved.")
        return _move_on(request, response)
    steps = round((scale.high - scale.low) / scale.step)
    return show(
        request,
        "rate",
        "Rate a response",
        response_id=response.pk,
        item=response.item,
        form=form,
        scale=scale,
        points=[(f"{point:g}", scale.show(point)) for point in scale.points] if steps < MOST_BUTTONS else [],
        has_rated=earlier is not None,
        has_rated_blind=review.own_ratings(response, request.user).filter(blind=True).exists(),
        is_blind=not request.is_admin and not review.may_have_seen_score(response, request.user),
    )


@require_POST
def skip(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    review.set_skipped(find_response(request, response_id), request.user, True)
    messages.info(request, "Skipped. You can put it back from the review queue's page.")
    return next_response(request)


@require_POST
def put_back(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    review.set_skipped(find_response(request, response_id), request.user, False)
    messages.success(request, "The response may be offered to you again.")
    return go(request, "review")


def _move_on(request: PlatformRequest, response: Response) -> HttpResponse:
    if "reason" in request.GET and "compare" not in request.POST:
        return next_response(request)
    if request.is_admin or "compare" in request.POST:
        return go(request, "response", response.pk)
    return go(request, "review")
