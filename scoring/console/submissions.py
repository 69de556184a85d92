"""A form that is sent twice acts once, and one that is sent after its login has ended is not lost.

This holds for every form of the console that has a `{% csrf_token %}`. A view says that it has acted by redirecting,
or, where it must answer with a page, by setting `Content-Location`.
"""

import hashlib
import json
import time
from datetime import timedelta
from secrets import token_hex
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect, render
from django.urls import is_valid_path, reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from scoring.console.models import Submission

TOKEN_FIELD = "csrfmiddlewaretoken"
REMEMBERED_FOR = timedelta(days=14)
WAIT_SECONDS, POLL_SECONDS = 30, 0.1
# Anyone can have a form kept, so it is kept small and not for long.
MOST_KEPT_CHARACTERS = 65_536
KEPT_SECONDS = 3600
_UNSENT = "unsent-"


class OnceOnly(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not _is_console_form(request):
            return None
        if not request.user.is_staff:
            return _keep_for_later(request)
        _forget_unsent(request)
        key = _key(request)
        if key is None:
            return None
        Submission.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR).delete()
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            submission, is_first = Submission.objects.get_or_create(key=key)
            if is_first:
                request.submission = submission  # type: ignore[attr-defined]
                return None
            if submission.led_to or time.monotonic() > deadline:
                return _already_sent(request, submission)
            time.sleep(POLL_SECONDS)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if submission := getattr(request, "submission", None):
            submission.led_to = response.get("Location") or response.get("Content-Location")
            if submission.led_to:
                submission.save()
            else:
                submission.delete()
        return response


def _is_console_form(request: HttpRequest) -> bool:
    route = request.resolver_match
    if request.method != "POST" or route is None or route.view_name in ("admin:login", "admin:logout"):
        return False
    return route.namespace in ("admin", "console", "operator")


def _key(request: HttpRequest) -> str | None:
    """Django masks the token afresh for each page, so only the same content from the same page has the same key.

    A script that sends the cookie's unmasked value has no page, and no key.
    """
    if len(request.POST.get(TOKEN_FIELD, "")) != CSRF_TOKEN_LENGTH:
        return None
    digest = hashlib.sha256(json.dumps([request.get_full_path(), list(request.POST.lists())]).encode())
    for file in request.FILES.values():
        for chunk in file.chunks():  # type: ignore[union-attr]
            digest.update(chunk)
        file.seek(0)  # type: ignore[union-attr]
    return salted_hmac("submission", digest.digest(), algorithm="sha256").hexdigest()  # A form may hold a password.


def _already_sent(request: HttpRequest, submission: Submission) -> HttpResponse:
    if submission.led_to:
        messages.info(request, "That form had already been sent, so nothing was done a second time.")
    else:
        messages.warning(request, "That form is still being handled. Check its result before you send it again.")
    return redirect(submission.led_to or page_above(request.path))


def page_above(path: str) -> str:
    """The nearest route that `path` extends."""
    while path := path.rstrip("/").rpartition("/")[0]:
        if (route := is_valid_path(f"{path}/")) and route.url_name:
            break
    return f"{path}/"


def _keep_for_later(request: HttpRequest) -> HttpResponse:
    """Keep what was typed, but no password or file, and lead through the login to the page that offers to send it."""
    if sent := Submission.objects.filter(key=_key(request)).first():
        return _already_sent(request, sent)
    typed = [(name, value) for name, values in request.POST.lists() for value in values if name != TOKEN_FIELD]
    fields = [(name, value) for name, value in typed if "password" not in name]
    onward = page_above(request.path)
    if len(json.dumps(fields, ensure_ascii=False)) <= MOST_KEPT_CHARACTERS:
        name, is_whole = token_hex(8), fields == typed and not request.FILES
        request.session[_UNSENT + name] = {"action": request.get_full_path(), "fields": fields, "is_whole": is_whole}
        request.session.set_expiry(KEPT_SECONDS)
        onward = reverse("unsent", args=[name])
    return redirect(onward) if request.user.is_staff else redirect_to_login(onward)


def find_unsent(request: HttpRequest, name: str) -> dict[str, Any] | None:
    request.session.set_expiry(None)
    return request.session.get(_UNSENT + name)


def _forget_unsent(request: HttpRequest) -> None:
    """Once a kept form has been sent, it must not be offered again."""
    for name, form in list(request.session.items()):
        if name.startswith(_UNSENT) and form["action"] == request.get_full_path():
            del request.session[name]


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Logging in changes the token, so a form that was left open in another tab fails the check as a forged one does.

    The browser's `Origin` tells them apart. Neither is acted on.
    """
    if request.headers.get("Origin") != f"{request.scheme}://{request.get_host()}":
        return render(request, "403_csrf.html", status=403)
    if _is_console_form(request):
        return _keep_for_later(request)
    messages.warning(request, "That page was out of date. Please try again.")
    return redirect(request.get_full_path() if request.path == reverse("admin:login") else "admin:index")
