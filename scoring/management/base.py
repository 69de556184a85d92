"""What the modelling commands share. It loads without Django's settings, which a rated folder does not need."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, CommandParser

from prosody_core.errors import InputError, Notice, ProsodyError
from scoring.management.arguments import find_platform, positive

if TYPE_CHECKING:
    from prosody_core.evaluation.evidence import Evidence
    from prosody_core.features.types import Features
    from prosody_core.ratings.folders import Corpus
    from prosody_core.ratings.rated import RatingScale
    from scoring.models import Platform, StoredModel

_FOLDER_ONLY = ("split", "scale", "rating", "group", "text", "cache", "jobs")


class ModellingCommand(BaseCommand):
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (ProsodyError, ImproperlyConfigured) as error:
            raise CommandError(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise CommandError(f"{error.filename}: {error.strerror}") from None


def open_platform(name: str) -> "Platform":
    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "scoring.settings"
        django.setup()
    return find_platform(name)


def find_model(platform: "Platform", name: str) -> "StoredModel | None":
    """None stands for the default model."""
    if name.startswith("default"):
        return None
    if stored := platform.stored_models.filter(name=name).first():
        return stored
    names = ", ".join(["default", *platform.stored_models.values_list("name", flat=True)])
    raise InputError(f"{platform} has no model called {name!r}. Its models are: {names}.")


def add_column_arguments(parser: CommandParser) -> None:
    parser.add_argument("--rating", metavar="COLUMN", help="the column of delivery ratings, if its heading is unusual")
    parser.add_argument(
        "--group", metavar="COLUMN", action="append", default=[], help="another column to report fairness by"
    )


def add_source_arguments(parser: CommandParser, *, usual_split: str, usual_scale: str) -> None:
    parser.set_defaults(usual_split=usual_split)
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of recordings with a CSV, or that CSV")
    parser.add_argument("--platform", help="with no folder, use this platform's stored responses and ratings")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the evidence, with plots, as HTML")
    parser.add_argument("--json", action="store_true", help="print the evidence as JSON")
    parser.add_argument("--split", help=f"a value of the split column, or all (default: {usual_split}, if it is there)")
    parser.add_argument("--scale", help=f"the ratings' scale, such as 1-4, 0-9:0.5 or ielts (default: {usual_scale})")
    add_column_arguments(parser)
    parser.add_argument("--text", action="store_true", help="align the text column instead of recognising the words")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep features here, to analyse each file once")
    parser.add_argument("--jobs", type=positive, help="files to analyse at once (default: one for each core)")


def check_source(options: dict[str, Any], *outputs: Path | None) -> None:
    """Refuse now what would otherwise be ignored, or fail only after the analysis."""
    if not options["folder"]:
        if not options["platform"]:
            raise InputError("Give a folder of rated recordings, or --platform to use stored ratings.")
        if unused := [f"--{name}" for name in _FOLDER_ONLY if options[name]]:
            raise InputError(f"{', '.join(unused)}: only for a folder. Stored ratings are on the platform's scale.")
    check_writable(options["report"], *outputs)


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def check_writable(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written.")


def open_corpus(options: dict[str, Any], scale: "RatingScale | None") -> "Corpus":
    from prosody_core.ratings.folders import read_corpus

    return read_corpus(
        options["folder"],
        split=options["split"],
        usual_split=options["usual_split"],
        scale=scale,
        delivery=options["rating"],
        groups=options["group"],
        needs_text=options["text"],
    )


def measure_corpus(corpus: "Corpus", options: dict[str, Any]) -> list["Features | Notice"]:
    from prosody_core.evaluation.measuring import measure_clips

    with progress_bar(f"Analysing {corpus.description}") as show:
        return measure_clips(
            corpus.clips, use_text=options["text"], cache=options["cache"], jobs=options["jobs"], on_progress=show
        )


def show_evidence(command: BaseCommand, evidence: "Evidence", options: dict[str, Any]) -> None:
    from prosody_core.evaluation.report import render_report
    from prosody_core.evaluation.summary import summarise

    command.stdout.write(json.dumps(evidence.to_dict()) if options["json"] else summarise(evidence))
    if options["report"]:
        options["report"].write_text(render_report(evidence), encoding="utf-8")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of how many are done, and of how many. Off a terminal it prints a line for each tenth."""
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
