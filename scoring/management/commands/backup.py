from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from scoring.runtime.backups import back_up


class Command(BaseCommand):
    help = "Copy the database and the audio to a folder, or bring an earlier copy up to date, even while serving."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> None:
        try:
            contents = back_up(folder)
        except (OSError, OperationalError) as error:
            raise CommandError(f"The backup did not finish. {error}") from None
        self.stdout.write(f"Backed up {contents}.")
