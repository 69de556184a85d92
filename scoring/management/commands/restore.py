from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from scoring.runtime.backups import restore


class Command(BaseCommand):
    help = "Fill a new, empty installation from a folder that `backup` wrote."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> None:
        try:
            contents = restore(folder)
        except (OSError, OperationalError) as error:
            raise CommandError(f"The restore did not finish, and can be run again. {error}") from None
        self.stdout.write(f"Restored {contents}. Repeat any erasure made since the backup.")
