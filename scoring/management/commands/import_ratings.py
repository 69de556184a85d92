import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.errors import InputError
from prosody_core.ratings.rated import RatingScale
from scoring.management import help_texts
from scoring.management.arguments import find_platform
from scoring.management.base import ModellingCommand, add_column_arguments
from scoring.models import Platform
from scoring.records.ratings.files import read_ratings_file
from scoring.records.ratings.imports import apply_import, undo_import
from scoring.records.ratings.previews import preview_import


class Command(ModellingCommand):
    help = "Import ratings of a platform's responses from a CSV or .xlsx file. One bad row refuses the whole file."
    epilog = help_texts.IMPORT_RATINGS

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("platform")
        parser.add_argument(
            "file", type=Path, nargs="?", help="with the columns response (or test_taker and item), rater, rating"
        )
        parser.add_argument("--rater", help="whose ratings these are, if the file does not say")
        parser.add_argument("--scale", help="make this the platform's rating scale: 1-4, 0-9:0.5, ielts, cefr, ...")
        add_column_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="show what would be done, and store nothing")
        parser.add_argument("--yes", "-y", action="store_true", help="at a terminal, import without asking first")
        parser.add_argument("--list", action="store_true", help="show the imports so far")
        parser.add_argument("--undo", type=int, metavar="NUMBER", help="take back an import, whole")

    def handle(self, *, platform: str, **options: Any) -> str:
        if [options["file"] is not None, options["list"], options["undo"] is not None].count(True) != 1:
            raise InputError("Give a file, or --list, or --undo NUMBER.")
        owner = find_platform(platform)
        if options["file"]:
            return self._import(owner, options)
        return _list(owner) if options["list"] else _undo(owner, options["undo"], dry_run=options["dry_run"])

    def _import(self, platform: Platform, options: dict[str, Any]) -> str:
        file = read_ratings_file(
            platform,
            options["file"],
            rater=options["rater"],
            scale=RatingScale.parse(options["scale"]) if options["scale"] else None,
            delivery=options["rating"],
            groups=options["group"],
        )
        preview = preview_import(platform, file)
        replaced = (f"  line {c.line}, {c.marks.rater}: {c.before} becomes {c.after}" for c in preview.replacements)
        self.stdout.write("\n".join([*preview.sentences, *replaced]))
        if preview.problems:
            lines = [f"{file.reading.name}, line {line}: {problem}" for line, problem in preview.problems]
            raise InputError("\n".join(["Nothing was imported.", *lines]))
        if options["dry_run"]:
            return "Dry run: nothing was stored."
        asks = sys.stdin.isatty() and self.stdout.isatty() and not options["yes"]
        if asks and input("Import? [y/N] ").strip().lower() not in ("y", "yes"):
            return "Nothing was imported."
        return f"Imported. To take it back, run this command with --undo {apply_import(platform, preview).pk}."


def _list(platform: Platform) -> str:
    lines = [
        f"{each.pk}  {each.imported_at:%Y-%m-%d %H:%M}  {each.reading['name']}  {each.added:,} ratings"
        + ("  (undone)" if each.undone_at else "")
        for each in platform.rating_imports.exclude(imported_at=None).order_by("pk")
    ]
    return "\n".join(lines) or "There are no imports."


def _undo(platform: Platform, number: int, *, dry_run: bool) -> str:
    record = platform.rating_imports.filter(pk=number).first()
    if record is None:
        raise InputError(f"{platform} has no import {number}; --list shows them.")
    if dry_run:
        return f"Dry run: {record.ratings.count():,} ratings would be removed."
    return f"{record} is undone. Ratings removed: {undo_import(record):,}. The scale is {record.platform.rating_scale}."
