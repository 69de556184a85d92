import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.errors import InputError
from prosody_core.ratings.clips import find_table
from prosody_core.ratings.labels import read_labelled
from prosody_core.states import FEATURE_SETS, MAX_CONTEXT_TURNS, OPEN_TASKS, consistency, report, training
from prosody_core.states.classifier import check_name
from prosody_core.states.examples import gather_examples
from scoring.management import help_texts
from scoring.management.arguments import positive
from scoring.management.base import ModellingCommand, check_writable, comma_list, progress_bar


class Command(ModellingCommand):
    help = "Fit a classifier for emotion, certainty, questions or dialogue acts, and test it on held-out speakers."
    epilog = help_texts.TRAIN_CLASSIFIER

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", type=Path, help="a CSV of files or time spans, or a folder holding labels.csv")
        parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="save the classifier here")
        parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
        parser.add_argument("--name", help="what uploads call it (default: the output file's name)")
        parser.add_argument(
            "--task",
            default="unspecified",
            help=f"what it infers; the service keeps all but {', '.join(OPEN_TASKS)} switched off by default",
        )
        target = parser.add_mutually_exclusive_group()
        target.add_argument("--label", default="label", metavar="COLUMN", help="several labels are joined by | or ;")
        target.add_argument("--ratings", type=comma_list, default=[], metavar="COLUMN,...", help="graded ratings")
        parser.add_argument(
            "--features",
            type=comma_list,
            default=FEATURE_SETS,
            metavar="SET,...",
            help=f"of {', '.join(FEATURE_SETS)} (default: all)",
        )
        parser.add_argument(
            "--context",
            type=int,
            choices=range(MAX_CONTEXT_TURNS + 1),
            default=2,
            help="previous turns to use, given a dialogue column (default: %(default)d)",
        )
        parser.add_argument("--per-speaker", action="store_true", help="report the cues each speaker uses consistently")
        parser.add_argument("--json", action="store_true", help="print the report as JSON")
        parser.add_argument("--jobs", type=positive, metavar="N", help="files at once (default: one for each core)")

    def handle(self, *, table: Path, output: Path | None, **options: Any) -> None:
        name = options["name"] or re.sub(r"[^a-z0-9_]+", "-", output.stem.lower() if output else "classifier").strip(
            "-_"
        )
        _check(name, output, options)
        table = find_table(table)
        clips, unlabelled = read_labelled(table, label=options["label"], ratings=options["ratings"])
        graded = bool(options["ratings"])
        training.tabulate(clips, graded=graded)  # This refuses an unusable table before the analysis.
        if options["per_speaker"] and not clips[0].speaker:
            raise InputError("--per-speaker needs a speaker column.")

        with progress_bar("Analysing") as show:
            examples, left_out = gather_examples(clips, jobs=options["jobs"], on_progress=show)
        for problem in left_out:
            self.stderr.write(f"Left out {table.name}, {problem}")
        classifier = training.train_classifier(
            examples,
            name=name,
            task=re.sub(r"[ -]", "_", options["task"].lower()),
            graded=graded,
            feature_sets=[one for one in FEATURE_SETS if one in options["features"]],
            context_turns=options["context"],
        )
        if output:
            output.write_bytes(classifier.to_json())
        speakers = consistency.speaker_cues(examples, graded=graded) if options["per_speaker"] else []

        if options["json"]:
            extras = {"unlabelled": unlabelled, "left_out": left_out, "speakers": list(map(asdict, speakers))}
            self.stdout.write(json.dumps({"labels": classifier.labels} | classifier.evaluation | extras))
            return
        if unlabelled or left_out:
            self.stdout.write(f"Rows not used: {unlabelled} with no label, {len(left_out)} that could not be analysed.")
        self.stdout.write(report.summarise(classifier))
        if speakers:
            self.stdout.write("\n" + report.summarise_speakers(speakers))
        self.stdout.write(f"\nSaved {name} as {output}." if output else "\nNothing was saved: add --output FILE.")
        if output and classifier.restricted:
            self.stdout.write("It may infer emotion or certainty, so the service keeps it off until it is allowed.")


def _check(name: str, output: Path | None, options: dict[str, Any]) -> None:
    check_name(name)
    if not options["features"] or not set(options["features"]) <= set(FEATURE_SETS):
        raise InputError(f"--features takes one or more of {', '.join(FEATURE_SETS)}.")
    check_writable(output)
    if output and output.exists() and not options["overwrite"]:
        raise InputError(f"{output} exists. Add --overwrite to replace it.")
