"""What a platform's admins decide for themselves: its scale and its review queue."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse

from scoring.console.access import PlatformRequest
from scoring.console.forms import ReviewPolicyForm, ScoringForm
from scoring.console.models import ReviewPolicy
from scoring.console.pages import go, posted, show


def index(request: PlatformRequest) -> HttpResponse:
    scoring = ScoringForm(instance=request.platform, **posted(request))
    policy = ReviewPolicyForm(instance=ReviewPolicy.of(request.platform), **posted(request))
    if scoring.is_valid() and policy.is_valid():
        with transaction.atomic():
            scoring.save()
            policy.save()
        messages.success(request, "The settings are saved.")
        return go(request, "settings")
    return show(request, "settings", "Settings", scoring=scoring, policy=policy)
