from datetime import timedelta
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from scoring.management.arguments import find_platform
from scoring.models import ApiKey


class Command(BaseCommand):
    help = "List, add, rotate or revoke a platform's API keys. A new key is the last word of the output."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("platform")
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list", help="show each key's prefix and state (the default)")
        actions.add_parser("add", help="add a key")
        rotate = actions.add_parser("rotate", help="add a key, and let the others expire")
        rotate.add_argument(
            "--grace-hours", type=float, default=24, help="how long the old keys still work (default: 24)"
        )
        actions.add_parser("revoke", help="stop a key working now").add_argument(
            "prefix", help="as listed, or the whole key"
        )

    def handle(self, *, platform: str, action: str | None, **options: Any) -> None:
        owner = find_platform(platform)
        keys = owner.keys.order_by("pk")
        if action == "revoke":
            chosen = [key for key in keys if options["prefix"].startswith(key.prefix)]
            if not chosen:
                raise CommandError(f"{owner} has no such key. `prosodist keys PLATFORM` lists them.")
            for key in chosen:
                key.revoke()
                self.stdout.write(f"Revoked {key}.")
        elif action in ("add", "rotate"):
            with transaction.atomic():
                for key in keys if action == "rotate" else ():
                    key.revoke(after=timedelta(hours=options["grace_hours"]))
                self.stdout.write(f"The new API key, shown only once: {ApiKey.issue(owner)}")
        else:
            for key in keys:
                ending = (
                    f"{'expires' if key.is_valid else 'ended'} {key.expires_at:%F %R} UTC"
                    if key.expires_at
                    else "active"
                )
                self.stdout.write(f"{key}  made {key.created_at:%F}  {ending}")
