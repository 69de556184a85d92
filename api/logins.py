"""Slowing down guesses at console passwords."""

from collections.abc import Callable
from datetime import timedelta
from unicodedata import normalize

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scoring.models import LoginAttempt

WINDOW = timedelta(minutes=15)
# One address gets few tries at an account. The wider limits are higher, so that one stranger cannot lock out its owner.
PER_PAIR, PER_ADDRESS, PER_ACCOUNT = 5, 50, 50


def throttle_logins(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path_info != settings.LOGIN_URL:
            return get_response(request)
        name = normalize("NFKC", request.POST.get("username", "").strip())  # as the login form reads it
        account, address = salted_hmac("login", name, algorithm="sha256").hexdigest(), _address(request)
        LoginAttempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
        # Counted before it is judged, so that guesses sent together do not all slip under the limit.
        attempt = LoginAttempt.objects.create(account=account, address=address)
        if _too_many(account, address):
            attempt.delete()
            message = "Too many failed logins. Try again in 15 minutes."
            return HttpResponse(message, "text/plain", status=429, headers={"Retry-After": WINDOW.seconds})
        response = get_response(request)
        if response.status_code == 302 and request.user.get_username() == name:
            LoginAttempt.objects.filter(account=account, address=address).delete()
        return response

    return middleware


def _too_many(account: str, address: str) -> bool:
    tries = LoginAttempt.objects.aggregate(
        pair=Count("pk", filter=Q(account=account, address=address)),
        from_address=Count("pk", filter=Q(address=address)),
        at_account=Count("pk", filter=Q(account=account)),
    )
    return tries["pair"] > PER_PAIR or tries["from_address"] > PER_ADDRESS or tries["at_account"] > PER_ACCOUNT


def _address(request: HttpRequest) -> str:
    # The proxy appends the last entry; the client can write any earlier ones.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.BEHIND_TLS_PROXY else ""
    return (forwarded.split(",")[-1].strip() or request.META.get("REMOTE_ADDR", ""))[:64]
