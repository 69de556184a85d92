"""The review queue and its rating page. Nothing here may depend on a response's score or analysis."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from scoring.console import review
from scoring.console.access import PlatformRequest, find_response
from scoring.console.forms import RatingForm
from scoring.console.models import ReviewPolicy
from scoring.console.pages import go, newest_first, posted, show
from scoring.modelling.rated import every_rating, rating_scale
from scoring.models import Response

MOST_BUTTONS = 21


def index(request: PlatformRequest) -> HttpResponse:
    waiting = review.waiting(request.platform, request.user)
    own = every_rating(request.platform).filter(user=request.user)
    return show(
        request,
        "review",
        "Review queue",
        total=len(set().union(*waiting.values())),
        # A count for each reason would tell a rater, as it fell, why a response had been queued.
        reasons=[(name, review.REASONS[name], len(ids)) for name, ids in waiting.items()] if request.is_admin else [],
        policy=ReviewPolicy.of(request.platform),
        page=newest_first(request, own.prefetch_related("response")),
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
    response, scale = find_response(request, response_id), rating_scale(request.platform)
    earlier = review.own_rating(response, request.user)
    given = earlier and {name: f"{value:g}" for name, value in earlier.values.items() if value is not None}
    initial = {**given, "note": earlier.note} if earlier and given else {}
    form = RatingForm(scale.low, scale.high, scale.step, initial=initial, **posted(request))
    if form.is_valid():
        review.rate(response, request.user, form.cleaned_data, sees_scores=request.is_admin)
        messages.success(request, f"Your rating of {form.cleaned_data['delivery']:g} is saved.")
        return _move_on(request, response)
    form.fields["delivery"].widget.attrs["autofocus"] = True
    steps = round((scale.high - scale.low) / scale.step)
    return show(
        request,
        "rate",
        "Rate a response",
        response_id=response.pk,
        item=response.item,
        form=form,
        scale=scale,
        points=[f"{scale.low + index * scale.step:g}" for index in range(steps + 1)] if steps < MOST_BUTTONS else [],
        has_rated=earlier is not None,
        is_blind=not request.is_admin and not review.has_seen_score(response, request.user),
    )


@require_POST
def skip(request: PlatformRequest, response_id: UUID) -> HttpResponse:
    review.skip(find_response(request, response_id), request.user)
    return next_response(request)


def _move_on(request: PlatformRequest, response: Response) -> HttpResponse:
    if "reason" in request.GET and "compare" not in request.POST:
        return next_response(request)
    if request.is_admin or "compare" in request.POST:
        return go(request, "response", response.pk)
    return go(request, "review")
