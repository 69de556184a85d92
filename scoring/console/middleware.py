"""What every console request gets, the login page's too."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from prosody_core.audio.formats import MAX_BYTES
from scoring.console.submissions import page_above

Handler = Callable[[HttpRequest], HttpResponse]

FORM_BYTES = 1 << 20
CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def protect_console(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/admin/"):
            return get_response(request)
        response = _refuse_large_body(request) or get_response(request)
        if response.status_code == 405 and request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
            response = redirect(page_above(request.path))  # The address of a form's result was opened by itself.
        response.setdefault("Content-Security-Policy", CONTENT_POLICY)  # A learner's report brings its own.
        return response

    return middleware


def _refuse_large_body(request: HttpRequest) -> HttpResponse | None:
    """The CSRF check would write a body of any size to disk, before any view could refuse it."""
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length.isdecimal() or int(length) <= FORM_BYTES:
        return None
    if not request.user.is_staff:
        return HttpResponse("Log in before sending a file.", "text/plain", status=413)
    if int(length) > MAX_BYTES + FORM_BYTES:
        return HttpResponse(f"The file is over {MAX_BYTES >> 20} MB.", "text/plain", status=413)
    return None
