"""What the commands share. It loads quickly and without Django's settings, as `score` needs."""

import os
import sys
from argparse import RawDescriptionHelpFormatter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, CommandParser
from django.core.management.base import DjangoHelpFormatter

from prosody_core.errors import InputError, ProsodyError


class _HelpFormatter(DjangoHelpFormatter, RawDescriptionHelpFormatter):
    """Keeps the epilog's lines and columns."""


class ModellingCommand(BaseCommand):
    requires_system_checks: list[str] = []
    epilog = ""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        kwargs |= {"epilog": self.epilog, "formatter_class": _HelpFormatter}
        return super().create_parser(prog_name, subcommand, **kwargs)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (ProsodyError, ImproperlyConfigured) as error:
            raise CommandError(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}") from None


def add_column_arguments(parser: CommandParser) -> None:
    parser.add_argument("--rating", metavar="COLUMN", help="the column of delivery ratings, if its heading is unusual")
    parser.add_argument(
        "--group", metavar="COLUMN", action="append", default=[], help="another column to report fairness by"
    )


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def check_writable(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written.")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of how many are done, and of how many. Off a terminal it prints a line for each tenth."""
    # Rich is slow to import, and most commands show no bar.
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    terminal = sys.stderr.isatty()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not terminal) as progress:
        task = progress.add_task(escape(label), total=None)

        def show(done: int, total: int) -> None:
            if not terminal and total and done * 10 // total > progress.tasks[0].completed * 10 // total:
                print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            progress.update(task, completed=done, total=total)

        yield show
