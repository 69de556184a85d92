"""A platform's admins and raters."""

import logging

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from scoring.console import logins
from scoring.console.access import PlatformRequest
from scoring.console.account_forms import NewMemberForm, NewPasswordForm, RoleForm
from scoring.console.models import Membership
from scoring.console.pages import go, posted, show
from scoring.models import Platform

logger = logging.getLogger(__name__)


def index(request: PlatformRequest) -> HttpResponse:
    """Admins make new logins only. An existing one may be another platform's, so adding it is the operator's."""
    platform, form = request.platform, NewMemberForm(**posted(request))
    if form.is_valid():
        with transaction.atomic():
            platform.memberships.create(user=form.save(), role=form.cleaned_data["role"])
        messages.success(request, f"{form.instance} can now log in.")
        return go(request, "team")
    members = platform.memberships.select_related("user").order_by("user__username")
    return show(
        request,
        "team",
        "Team",
        form=form,
        members=members,
        former=platform.former_memberships.exclude(user__memberships__platform=platform).select_related("user"),
        roles=Membership.Role.choices,
        resettable=_resettable(request),
        locked=logins.locked([member.user for member in members]),
    )


def _resettable(request: PlatformRequest) -> QuerySet[Membership]:
    """Whoever sets a password can use the login, so it must open nothing beyond this platform."""
    others = Platform.objects.exclude(pk=request.platform.pk)
    members = request.platform.memberships.filter(user__is_superuser=False).exclude(user=request.user)
    members = members.exclude(user__memberships__platform__in=others)
    return members.exclude(user__former_memberships__platform__in=others)


@require_POST
@transaction.atomic
def change_member(request: PlatformRequest, membership_id: int) -> HttpResponse:
    member, form = request.platform.memberships.get(pk=membership_id), RoleForm(request.POST)
    if "unlock" in request.POST:
        logins.unlock(member.user)
        messages.success(request, f"{member.user} can try to log in again.")
    elif member.user == request.user:
        messages.error(request, "Ask another admin to change your own role.")
    elif "remove" in request.POST:
        request.platform.former_memberships.update_or_create(user=member.user, defaults={"role": member.role})
        member.delete()
        messages.success(request, f"{member.user} is off the team. Their ratings stay, and you can put them back.")
    elif form.is_valid():
        member.role = form.cleaned_data["role"]
        member.save()
        messages.success(request, f"The role of {member.user} is now {member.role}.")
    return go(request, "team")


@require_POST
@transaction.atomic
def restore_member(request: PlatformRequest, former_id: int) -> HttpResponse:
    former = request.platform.former_memberships.get(pk=former_id)
    request.platform.memberships.get_or_create(user=former.user, defaults={"role": former.role})
    former.delete()
    messages.success(request, f"{former.user} is back on the team.")
    return go(request, "team")


def reset_password(request: PlatformRequest, membership_id: int) -> HttpResponse:
    member = request.platform.memberships.get(pk=membership_id)
    if member not in _resettable(request):
        raise PermissionDenied
    form = NewPasswordForm(member.user, **posted(request))
    if not form.is_valid():
        return show(request, "account/reset", f"A new password for {member.user}", form=form)
    form.save()
    logger.info("Password reset", extra={"record": member.user_id, "user": request.user.pk})
    messages.success(request, f"{member.user} has a new password.")
    return go(request, "team")
