from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from scoring.runtime.database import ensure_ready


class Command(createsuperuser.Command):
    """Django's own, but it also works before the service's first start."""

    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        ensure_ready()
        super().handle(*args, **options)
