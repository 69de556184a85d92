import sqlite3
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from scoring.backups.files import list_some
from scoring.backups.restoring import restore


class Command(BaseCommand):
    help = "Fill a new, empty installation from a folder that `backup` wrote, and repeat the erasures made since."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument(
            "--erasures",
            action="append",
            default=[],
            metavar="PLACE",
            help="another place that holds the erasure log: the old data or audio folder, a later backup or s3://BUCKET",
        )

    def handle(self, *, folder: Path, erasures: list[str], **_: Any) -> None:
        try:
            restored = restore(folder, erasures)
        except (OSError, DatabaseError, sqlite3.Error) as error:
            raise CommandError(f"The restore did not finish, and can be run again. {error}") from None
        self.stdout.write(f"Restored the database and its recordings ({restored.recordings:,}).")
        if not restored.had_checksums:
            self.stdout.write(
                "The backup has no checksums, so only the database's structure and the sizes were checked."
            )
        if restored.repeated:
            counts = ", ".join(f"{kind} ({count:,})" for kind, count in restored.repeated.items())
            self.stdout.write(f"Erased or revoked again: {counts}.")
        if restored.later_logs:
            self.stdout.write(f"The erasure log was read from {', '.join(restored.later_logs)}.")
        else:
            self.stdout.write("The old installation's erasure log was not found, or is empty.")
        self.stdout.write(
            "Repeat any erasure or key revocation that the log lacks, and any later change to logins or webhooks."
        )
        if restored.lost:
            raise CommandError(
                f"The service can be started, but recordings are missing or damaged in the backup "
                f"({len(restored.lost):,}): {list_some(restored.lost)}."
            )
