"""Signed links, each of which opens one report without a key until it expires."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.core import signing
from django.urls import reverse
from django.utils import timezone

from scoring.models import Response, Sitting

DEFAULT_LIFE = timedelta(days=7)
LONGEST_LIFE = timedelta(days=90)

_SALT = "report link"
_KINDS: dict[str, type[Response] | type[Sitting]] = {"response": Response, "sitting": Sitting}


class DeadLinkError(Exception):
    """The link is forged or has expired, or its record is erased. Its holder is not told which."""


@dataclass(frozen=True)
class Link:
    path: str
    expires_at: datetime


def make_link(record: Response | Sitting, life: timedelta = DEFAULT_LIFE) -> Link:
    """Nothing is stored, and the link names nobody."""
    expiry = int((timezone.now() + life).timestamp())
    token = signing.Signer(salt=_SALT).sign_object([record._meta.model_name, str(record.pk), _birth(record), expiry])
    return Link(reverse("report", args=[token]), datetime.fromtimestamp(expiry, UTC))


def follow_link(token: str) -> Response | Sitting:
    try:
        kind, pk, birth, expiry = signing.Signer(salt=_SALT).unsign_object(token)
    except signing.BadSignature:
        raise DeadLinkError from None
    record = _KINDS[kind].objects.select_related("test_taker__platform").filter(pk=pk).first()
    if record is None or _birth(record) != birth or timezone.now().timestamp() >= expiry:
        raise DeadLinkError
    return record


def _birth(record: Response | Sitting) -> str:
    """After a backup is restored, a sitting's number can go to someone else's sitting. Its time of creation cannot."""
    return f"{record.created_at.timestamp():.6f}"
