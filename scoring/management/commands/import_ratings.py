from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from prosody_core.ratings.rated import RatingScale
from scoring.management.arguments import find_platform
from scoring.management.base import ModellingCommand, add_column_arguments
from scoring.modelling.ratings import import_ratings


class Command(ModellingCommand):
    help = "Import ratings of a platform's responses from a CSV file. One bad row refuses the whole file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("platform")
        parser.add_argument("file", type=Path, help="with the columns response (or test_taker and item), rater, rating")
        parser.add_argument("--rater", help="whose ratings these are, if the file does not say")
        parser.add_argument("--scale", help="make this the platform's rating scale, such as 1-4, 0-9:0.5 or ielts")
        add_column_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="check the file, and store nothing")

    def handle(self, *, platform: str, file: Path, scale: str | None, dry_run: bool, **options: Any) -> None:
        owner = find_platform(platform)
        if scale:
            chosen = RatingScale.parse(scale)
            owner.rating_low, owner.rating_high, owner.rating_step = chosen.low, chosen.high, chosen.step
        with transaction.atomic():
            summary = import_ratings(
                owner, file, rater=options["rater"], delivery=options["rating"], groups=options["group"]
            )
            if scale:
                owner.save(update_fields=["rating_low", "rating_high", "rating_step"])
            transaction.set_rollback(dry_run)
        self.stdout.write(f"{summary}{' Dry run: nothing was stored.' if dry_run else ''}")
