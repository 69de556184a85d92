"""What a platform's admins decide for themselves: its scale, its review queue and its team."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from scoring.console.access import PlatformRequest
from scoring.console.forms import NewMemberForm, ReviewPolicyForm, RoleForm, ScoringForm
from scoring.console.models import Membership, ReviewPolicy
from scoring.console.pages import go, posted, show


def index(request: PlatformRequest) -> HttpResponse:
    scoring = ScoringForm(instance=request.platform, **posted(request))
    policy = ReviewPolicyForm(instance=ReviewPolicy.of(request.platform), **posted(request))
    if scoring.is_valid() and policy.is_valid():
        with transaction.atomic():
            request.platform.save(update_fields=scoring.changed_data)  # a whole save could undo an activation
            policy.save()
        messages.success(request, "The settings are saved.")
        return go(request, "settings")
    return show(request, "settings", "Settings", scoring=scoring, policy=policy)


def team(request: PlatformRequest) -> HttpResponse:
    """Admins make new logins only. An existing one may be another platform's, so adding it is the operator's."""
    form = NewMemberForm(**posted(request))
    if form.is_valid():
        with transaction.atomic():
            request.platform.memberships.create(user=form.save(), role=form.cleaned_data["role"])
        messages.success(request, f"{form.instance} can now log in.")
        return go(request, "team")
    members = request.platform.memberships.select_related("user").order_by("user__username")
    return show(request, "team", "Team", form=form, members=members, roles=Membership.Role.choices)


@require_POST
def change_member(request: PlatformRequest, membership_id: int) -> HttpResponse:
    member, form = request.platform.memberships.get(pk=membership_id), RoleForm(request.POST)
    if member.user == request.user:
        messages.error(request, "Ask another admin to change your own role.")
    elif "remove" in request.POST:
        member.delete()
        messages.success(request, f"{member.user} is off the team. Their ratings stay.")
    elif form.is_valid():
        member.role = form.cleaned_data["role"]
        member.save()
        messages.success(request, f"The role of {member.user} is now {member.role}.")
    return go(request, "team")
