"""What `train` and `evaluate` share. A rated folder needs no database, so Django is set up only for a platform."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
from django.apps import apps
from django.core.management import BaseCommand, CommandParser

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.evidence import Evidence
from prosody_core.evaluation.measuring import measure_clips
from prosody_core.evaluation.report import render_report
from prosody_core.evaluation.summary import summarise
from prosody_core.features.types import Features
from prosody_core.ratings.folders import Corpus, read_corpus
from prosody_core.ratings.rated import RatingScale
from scoring.management.arguments import find_platform, positive
from scoring.management.base import add_column_arguments, check_writable, progress_bar

if TYPE_CHECKING:
    from scoring.models import Platform, StoredModel

_FOLDER_ONLY = ("split", "scale", "rating", "group", "text", "cache", "jobs")


def open_platform(name: str) -> Platform:
    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "scoring.settings"
        django.setup()
    return find_platform(name)


def find_model(platform: Platform, name: str) -> StoredModel | None:
    """None stands for the default model."""
    if name.startswith("default"):
        return None
    if stored := platform.stored_models.filter(name=name).first():
        return stored
    names = ", ".join(["default", *platform.stored_models.values_list("name", flat=True)])
    raise InputError(f"{platform} has no model called {name!r}. Its models are: {names}.")


def add_source_arguments(parser: CommandParser, *, usual_split: str, usual_scale: str) -> None:
    parser.set_defaults(usual_split=usual_split)
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of recordings with a CSV, or that CSV")
    parser.add_argument("--platform", help="with no folder, use this platform's stored responses and ratings")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the evidence, with plots, as HTML")
    parser.add_argument("--json", action="store_true", help="print the evidence as JSON")
    parser.add_argument("--split", help=f"a value of the split column, or all (default: {usual_split}, if it is there)")
    parser.add_argument("--scale", help=f"the ratings' scale, as 1-4, 0-9:0.5, ielts or cefr (default: {usual_scale})")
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


def open_corpus(options: dict[str, Any], scale: RatingScale | None) -> Corpus:
    return read_corpus(
        options["folder"],
        split=options["split"],
        usual_split=options["usual_split"],
        scale=scale,
        delivery=options["rating"],
        groups=options["group"],
        needs_text=options["text"],
    )


def measure_corpus(corpus: Corpus, options: dict[str, Any]) -> list[Features | Notice]:
    with progress_bar(f"Analysing {corpus.description}") as show:
        return measure_clips(
            corpus.clips, use_text=options["text"], cache=options["cache"], jobs=options["jobs"], on_progress=show
        )


def show_evidence(command: BaseCommand, evidence: Evidence, options: dict[str, Any]) -> None:
    command.stdout.write(json.dumps(evidence.to_dict()) if options["json"] else summarise(evidence))
    if options["report"]:
        options["report"].write_text(render_report(evidence), encoding="utf-8")
