from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from scoring.models import ApiKey, Platform
from scoring.runtime.database import ensure_ready


class Command(BaseCommand):
    help = "Add a platform and print its API key, which is shown only once."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")

    def handle(self, *, name: str, **_: Any) -> None:
        ensure_ready()
        platform = Platform(name=name.strip())
        if Platform.objects.filter(name=platform.name).exists():
            raise CommandError(f"There is already a platform named {name!r}. For a new key, use `prosodist keys`.")
        try:
            platform.full_clean()
        except ValidationError as error:
            raise CommandError(f"That name cannot be used. {' '.join(error.messages)}") from None
        with transaction.atomic():
            platform.save()
            key = ApiKey.issue(platform)
        self.stdout.write(f"Created {platform}. Its API key, shown only once: {key}")
