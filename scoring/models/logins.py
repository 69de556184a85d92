from django.db import models
from django.utils import timezone


class LoginAttempt(models.Model):
    """A recent console login that has not succeeded."""

    account = models.CharField(max_length=64)
    """A keyed hash of the user name, where people sometimes type a password."""
    address = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Login attempt {self.pk}"
