from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from prosody_core.errors import InputError
from scoring.management.arguments import find_platform
from scoring.records.classifiers import install, usable_classifiers


class Command(BaseCommand):
    help = "List, install or remove the classifiers that a platform can ask for in an upload's `analyses`."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("platform")
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list", help="show them (the default)")
        actions.add_parser("install", help="add a file from train_classifier").add_argument("file", type=Path)
        actions.add_parser("remove", help="remove one").add_argument("name")
        actions.add_parser(
            "allow-sensitive",
            help="switch emotion and certainty models on; Article 5(1)(f) of the EU AI Act prohibits inferring "
            "emotions in education and at work",
        )
        actions.add_parser("forbid-sensitive", help="switch them off again")

    def handle(self, *, platform: str, action: str | None, **options: Any) -> None:
        owner = find_platform(platform)
        if action == "install":
            try:
                install(owner, options["file"].read_bytes())
            except (OSError, InputError) as error:
                raise CommandError(str(error)) from None
        elif action == "remove":
            if not owner.classifiers.filter(name=options["name"]).delete()[0]:
                raise CommandError(f"{owner} has no classifier named {options['name']!r}.")
        elif action in ("allow-sensitive", "forbid-sensitive"):
            owner.allow_sensitive_classifiers = action == "allow-sensitive"
            owner.save(update_fields=["allow_sensitive_classifiers"])
        usable = set(usable_classifiers(owner).values_list("name", flat=True))
        lines = [
            name if name in usable else f"{name}  (off: it may infer emotion or certainty; see allow-sensitive)"
            for name in owner.classifiers.order_by("name").values_list("name", flat=True)
        ]
        self.stdout.write("\n".join(lines) or f"{owner} has no classifiers.")
