"""Roles. Every page belongs to one platform, and reaches records only through `request.platform`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from scoring.console.models import Membership
from scoring.models import Platform, Response

View = Callable[..., HttpResponseBase]


class PlatformRequest(HttpRequest):
    user: User
    platform: Platform
    is_admin: bool


def platforms_of(user: User) -> QuerySet[Platform]:
    return Platform.objects.all() if user.is_superuser else Platform.objects.filter(memberships__user=user)


def for_platform(view: View, *, raters: bool) -> View:
    """Another's platform, like a record that is not this platform's or has just been erased, does not exist."""

    @wraps(view)
    def guarded(plain_request: HttpRequest, platform_id: int, **arguments: Any) -> HttpResponseBase:
        request = cast(PlatformRequest, plain_request)
        try:
            request.platform = platforms_of(request.user).get(pk=platform_id)
            admins = request.platform.memberships.filter(role=Membership.Role.ADMIN)
            request.is_admin = request.user.is_superuser or admins.filter(user=request.user).exists()
            if not (raters or request.is_admin):
                raise PermissionDenied
            return view(request, **arguments)
        except ObjectDoesNotExist:
            raise Http404 from None

    return guarded


def for_operators(view: View) -> View:
    """Django's groups and permissions grant nothing: they are by table, so any of them would reach across platforms."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def find_response(request: PlatformRequest, response_id: UUID, *relations: str) -> Response:
    return request.platform.responses.select_related("sitting", *relations).get(pk=response_id)
