from django.http import HttpResponse

from scoring.console import activity, review
from scoring.console.access import PlatformRequest
from scoring.console.pages import go, show
from scoring.modelling.evidence import quick_agreement
from scoring.webhooks import endpoints


def overview(request: PlatformRequest) -> HttpResponse:
    if not request.is_admin:
        return go(request, "review")
    platform, model = request.platform, request.platform.load_model()
    period = "weeks" if request.GET.get("period") == "weeks" else "days"
    history = activity.buckets(platform, period, model.scale)
    return show(
        request,
        "overview",
        "Overview",
        model=model,
        failing_endpoints=endpoints.failing(platform),
        period=period,
        history=history,
        since=history[0].start.isoformat(),
        total=sum(bucket.responses for bucket in history),
        busiest=max(bucket.responses for bucket in history),
        sample=activity.SAMPLE,
        has_other_scales=any(bucket.other_scales for bucket in history),
        levels=activity.level_shares(history, model.scale),
        unscored=activity.unscored(platform, history[0].start),
        jobs=activity.job_queue(platform),
        to_review=len(set().union(*review.waiting(platform, request.user).values())),
        agreement=quick_agreement(platform),
    )
