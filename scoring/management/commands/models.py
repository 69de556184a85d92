from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.model.model import Model
from scoring.management.arguments import find_platform
from scoring.management.base import ModellingCommand
from scoring.management.rated_sources import find_model
from scoring.modelling.activation import activate, roll_back
from scoring.modelling.comparison import NEWEST, Comparison, compare
from scoring.modelling.stored import load_model
from scoring.modelling.training import store_model
from scoring.models import Platform


class Command(ModellingCommand):
    help = "List a platform's scoring models, add or export one, compare one with the current scores, or activate it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("platform")
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list", help="show them (the default)")
        actions.add_parser("add", help="store a file from train").add_argument("file", type=Path)
        actions.add_parser("export", help="print one as a model file").add_argument("name")
        comparing = actions.add_parser("compare", help="show how scores and levels would move")
        comparing.add_argument("name")
        comparing.add_argument("--all", action="store_true", help=f"every response, not the newest {NEWEST:,}")
        actions.add_parser("activate", help="score new uploads with it, and old ones at rescoring").add_argument("name")
        actions.add_parser("rollback", help="undo the latest activation")

    def handle(self, *, platform: str, action: str | None, **options: Any) -> str:
        owner = find_platform(platform)
        named = find_model(owner, options["name"]) if "name" in options else None
        if action == "export":
            return load_model(owner, named).to_json().decode()
        if action == "compare":
            return _describe(compare(owner, named, newest=None if options["all"] else NEWEST))
        if action == "add":
            store_model(owner, Model.from_json(options["file"].read_bytes()), None)
        elif action == "activate":
            activate(owner, named)
        elif action == "rollback":
            roll_back(owner)
        return _list(owner)


def _list(platform: Platform) -> str:
    lines = []
    for stored in (None, *platform.stored_models.order_by("pk")):
        model = load_model(platform, stored)
        active = "  (active)" if stored == platform.active_model else ""
        lines.append(f"{model.name}  {model.scale.low:g} to {model.scale.high:g}{active}")
    return "\n".join(lines)


def _describe(found: Comparison) -> str:
    lines = [
        f"Compared {found.compared:,} of {found.total:,} scored responses; {found.held:,} are overridden or finalised, "
        f"and {found.incompatible:,} cannot be compared."
    ]
    for part in found.parts:
        if len(found.parts) > 1:
            lines += ["", f"Now scored from {part.scale.low:g} to {part.scale.high:g}: {part.compared:,}."]
        lines += [
            f"Mean delivery: {part.mean_before:.2f} now, {part.mean_after:.2f} after.",
            f"Mean absolute change: {part.mean_absolute_change:.2f}. "
            f"Levels: {part.up:,} up, {part.down:,} down, {part.unchanged:,} unchanged."
            if part.same_scale
            else "The scale changes.",
            "Levels now (rows) and after (columns):",
            *(
                "".join(f"{cell:>7}" for cell in (level, *cells))
                for level, cells in [("", part.levels_after), *part.rows]
            ),
        ]
    return "\n".join(lines)
