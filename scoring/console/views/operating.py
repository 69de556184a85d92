"""The operator's pages: every platform, and every login."""

import logging
from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from scoring.console import account_forms, logins
from scoring.console.models import FormerMembership
from scoring.console.pages import posted, show_plain
from scoring.models import Platform
from scoring.records.paging import PAGE_SIZE
from scoring.records.search import containing

logger = logging.getLogger(__name__)


def _listed(request: HttpRequest, rows: QuerySet[Any], name: str) -> Page:
    """These lists are short and in order of name, so their pages are numbered."""
    if text := request.GET.get("q"):
        rows = rows.filter(pk__in=containing(text, rows.values_list("pk", name)))
    return Paginator(rows.order_by(name), PAGE_SIZE).get_page(request.GET.get("page"))


def platforms(request: HttpRequest) -> HttpResponse:
    page = _listed(request, Platform.objects.all(), "name")
    return show_plain(request, "operator/platforms", "All platforms", page=page)


def login_list(request: HttpRequest) -> HttpResponse:
    page = _listed(request, User.objects.prefetch_related("memberships__platform"), "username")
    locks = {"locked": logins.locked(list(page)), "addresses": logins.locked_addresses()}
    return show_plain(request, "operator/logins", "Logins", page=page, **locks)


@transaction.atomic
def edit_platform(request: HttpRequest, platform_id: int | None = None) -> HttpResponse:
    platform = Platform() if platform_id is None else get_object_or_404(Platform, pk=platform_id)
    title = platform.name or "Add a platform"
    form = account_forms.PlatformForm(instance=platform, **posted(request))
    roles = account_forms.PlatformRoles(instance=platform, **posted(request))
    if _save(request, form, roles):
        return redirect("operator:platforms") if platform_id else redirect("console:integration", platform.pk)
    return show_plain(request, "operator/edit", title, form=form, roles=roles, back="operator:platforms")


@transaction.atomic
def edit_login(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    user = User() if user_id is None else get_object_or_404(User, pk=user_id)
    title = user.username or "Add a login"
    kind = account_forms.LoginSettingsForm if user_id else account_forms.NewLoginForm
    form, roles = kind(instance=user, **posted(request)), account_forms.LoginRoles(instance=user, **posted(request))
    if _save(request, form, roles):
        return redirect("admin:index" if user == request.user and not user.is_superuser else "operator:logins")
    return show_plain(request, "operator/edit", title, form=form, roles=roles, back="operator:logins", user_id=user_id)


def _save(request: HttpRequest, form: Any, roles: Any) -> bool:
    if not (form.is_valid() and roles.is_valid()):
        return False
    record = form.save()
    roles.save()
    for role in roles.deleted_objects:  # An admin may not undo the operator's decision.
        FormerMembership.objects.filter(user=role.user_id, platform=role.platform_id).delete()
    logger.info("%s saved", type(record).__name__, extra={"record": record.pk, "user": request.user.pk})
    messages.success(request, f"{record} is saved.")
    return True


def login_password(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = account_forms.NewPasswordForm(user, **posted(request))
    if not form.is_valid():
        return show_plain(request, "account/reset", f"A new password for {user}", form=form)
    form.save()
    update_session_auth_hash(request, user)
    logger.info("Password reset", extra={"record": user.pk, "user": request.user.pk})
    messages.success(request, f"{user} has a new password.")
    return redirect("operator:logins")


@require_POST
@transaction.atomic
def delete_login(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    try:
        account_forms.check_not_last_operator(user)
    except ValidationError as error:
        messages.error(request, error.message)
    else:
        user.delete()
        logger.info("Login deleted", extra={"record": user_id, "user": request.user.pk})
        messages.success(request, f"The login {user} is deleted. Its ratings stay.")
    return redirect("operator:logins")


@require_POST
def unlock(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    if user_id is None:
        logins.unlock_address(request.POST.get("address", "").replace("\0", ""))
    else:
        logins.unlock(get_object_or_404(User, pk=user_id))
    messages.success(request, "The lock is lifted.")
    return redirect("operator:logins")
