import sqlite3
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from scoring.backups.files import list_some
from scoring.backups.saving import back_up


class Command(BaseCommand):
    help = "Copy the database and the audio to a folder, or bring an earlier copy up to date, even while serving."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *, folder: Path, **_: Any) -> None:
        try:
            saved = back_up(folder)
        except (OSError, DatabaseError, sqlite3.Error) as error:
            raise CommandError(f"The backup did not finish. {error}") from None
        self.stdout.write(f"Backed up the database and its recordings ({saved.recordings:,}).")
        faults = []
        if saved.lost:
            faults.append(
                f"Recordings are missing or damaged in the storage, and the backup has no whole copy "
                f"({len(saved.lost):,}): {list_some(saved.lost)}. If they are lost for good, erase their responses."
            )
        if saved.only_in_backup:
            faults.append(
                f"Recordings are missing or damaged in the storage, but whole in the backup "
                f"({len(saved.only_in_backup):,}): {list_some(saved.only_in_backup)}. Copy them back from {folder}."
            )
        if faults:
            raise CommandError("\n".join(faults))
