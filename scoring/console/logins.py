"""Slowing down guesses at console passwords, and lifting the lock that they lead to."""

from datetime import timedelta
from typing import Any
from unicodedata import normalize

from django.conf import settings
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.base_user import AbstractBaseUser
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scoring.models import LoginAttempt

WINDOW = timedelta(minutes=15)
# One address gets few tries at an account. The wider limits are higher, so that one stranger cannot lock out its owner.
PER_PAIR, PER_ADDRESS, PER_ACCOUNT = 5, 50, 50


class LoginForm(AdminAuthenticationForm):
    error_messages = AdminAuthenticationForm.error_messages | {
        "invalid_login": "The name or the password is wrong. Capital letters matter in both."
    }

    def clean(self) -> dict[str, Any]:
        assert self.request is not None
        account, address = _account(self.cleaned_data.get("username", "")), _address(self.request)
        LoginAttempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
        # The attempt is counted before it is checked, so that guesses sent together do not all pass under the limit.
        attempt = LoginAttempt.objects.create(account=account, address=address)
        if _too_many(account, address):
            attempt.delete()
            message = "Too many failed logins. Try again in 15 minutes, or ask an admin to unlock your login."
            raise ValidationError(message, code="locked")
        super().clean()
        if self.get_user():
            LoginAttempt.objects.filter(account=account, address=address).delete()
        return self.cleaned_data


def locked(users: list[AbstractBaseUser]) -> list[AbstractBaseUser]:
    """Those of `users` who would be refused from some address because of failed attempts at their own login."""
    by_pair = _recent().values("account", "address").annotate(tries=Count("pk")).filter(tries__gte=PER_PAIR)
    by_account = _recent().values("account").annotate(tries=Count("pk")).filter(tries__gte=PER_ACCOUNT)
    accounts = {row["account"] for row in (*by_pair, *by_account)}
    return [user for user in users if _account(user.get_username()) in accounts]


def locked_addresses() -> list[str]:
    by_address = _recent().values("address").annotate(tries=Count("pk")).filter(tries__gte=PER_ADDRESS)
    return [row["address"] for row in by_address]


def unlock(user: AbstractBaseUser) -> None:
    LoginAttempt.objects.filter(account=_account(user.get_username())).delete()


def unlock_address(address: str) -> None:
    LoginAttempt.objects.filter(address=address).delete()


class UnlockOnNewPassword:
    """A password validator, because Django tells those of every change: by a form, or by `changepassword`."""

    def validate(self, password: str, user: AbstractBaseUser | None = None) -> None:
        """Any password will do."""

    def get_help_text(self) -> str:
        return ""

    def password_changed(self, password: str, user: AbstractBaseUser) -> None:
        unlock(user)


def _recent() -> QuerySet[LoginAttempt]:
    return LoginAttempt.objects.filter(created_at__gte=timezone.now() - WINDOW)


def _account(name: str) -> str:
    return salted_hmac("login", normalize("NFKC", name), algorithm="sha256").hexdigest()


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
