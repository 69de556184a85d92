"""What the views share: rendering, redirecting, reporting and paging."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from prosody_core.errors import InputError
from scoring.console.access import PlatformRequest
from scoring.console.site import site
from scoring.records import paging
from scoring.records.errors import ConflictError

RELOAD_SECONDS = 2


def show(request: PlatformRequest, template: str, title: str, *, reload: bool = False, **context: Any) -> HttpResponse:
    """`reload` has the browser come back, for work that is under way."""
    page = show_plain(request, template, title, platform=request.platform, is_admin=request.is_admin, **context)
    if reload:
        page["Refresh"] = RELOAD_SECONDS
    return page


def show_plain(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """A page that belongs to no platform."""
    return render(request, f"console/{template}.html", site.each_context(request) | {"title": title} | context)


def go(request: PlatformRequest, route: str, *arguments: object) -> HttpResponse:
    return redirect(f"console:{route}", request.platform.pk, *arguments)


def posted(request: HttpRequest) -> dict[str, Any]:
    """Arguments that bind a form on POST, and leave it unbound otherwise."""
    return {"data": request.POST, "files": request.FILES} if request.method == "POST" else {}


@contextmanager
def refusals_shown(request: PlatformRequest) -> Iterator[None]:
    try:
        yield
    except (InputError, ConflictError) as error:
        messages.error(request, str(error))


def newest_first(request: HttpRequest, rows: QuerySet[Any]) -> paging.Page:
    return paging.page(rows, request.GET.get("cursor"))
