import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from prosody_core.batch import find_recordings, map_in_workers
from prosody_core.errors import InputError, Notice, UnscorableError
from prosody_core.states import ANALYSES
from prosody_core.states.classifier import Classifier, Cues
from prosody_core.states.describe import analyse_file, baseline_of, table_rows
from scoring.management import help_texts
from scoring.management.arguments import positive, quiet_exits
from scoring.management.base import ModellingCommand, comma_list, progress_bar
from scoring.management.transcripts import add_transcript_arguments, transcripts_for
from scoring.records.spreadsheets import as_csv

Results = Iterator[dict[str, Any]]


class Command(ModellingCommand):
    help = "Find each utterance's mood, intonation, particles and features, with no server or set-up."
    epilog = help_texts.ANALYSE

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="recordings, or folders to search")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print each file's full result as one line, in order")
        form.add_argument("--csv", action="store_true", help="print a row for each utterance, with its features")
        parser.add_argument(
            "--analyses", type=comma_list, metavar="NAME,...", help=f"of {', '.join(ANALYSES)} (default: all)"
        )
        parser.add_argument(
            "--classifier", type=Path, action="append", default=[], metavar="FILE", help="one from train_classifier"
        )
        parser.add_argument(
            "--baseline",
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help="varied recordings of the same speaker, for classifiers to normalise by",
        )
        parser.add_argument("--role", default="", help="the speaker's role, for a classifier trained with roles")
        add_transcript_arguments(parser)
        parser.add_argument("--jobs", type=positive, metavar="N", help="files at once (default: one for each core)")

    def handle(self, **options: Any) -> None:
        names = options["analyses"] or [
            one for one in ANALYSES if one != "features" or options["json"] or options["csv"]
        ]
        if not set(names) <= set(ANALYSES):
            raise InputError(f"--analyses takes one or more of {', '.join(ANALYSES)}.")
        paths = _recordings(options["paths"])
        items = list(zip(paths, transcripts_for(paths, options), strict=True))
        classifiers = _classifiers(options["classifier"])
        with quiet_exits():
            baseline = _baseline(classifiers, options)
            work = partial(_analyse, names=names, classifiers=classifiers, baseline=baseline, role=options["role"])
            failures: list[Path] = []
            results = self._noting_failures(paths, _run("Analysing", work, items, options["jobs"]), failures)
            for text in (_json if options["json"] else _csv if options["csv"] else _text)(results):
                # While the bar is up, `sys.stdout` prints above it.
                output = sys.stdout if self.stdout.isatty() else self.stdout
                output.write(text)
                output.flush()
        if failures:
            raise CommandError(f"{len(failures)} of {len(paths)} files could not be analysed.")

    def _noting_failures(self, paths: list[Path], results: Iterable[Any], failures: list[Path]) -> Results:
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, Notice):
                failures.append(path)
                self.stderr.write(f"{path}: {result.message}")
                yield {"file": str(path), "utterances": None, "error": asdict(result)}
            else:
                yield {"file": str(path), **result}


def _json(results: Results) -> Iterator[str]:
    return (json.dumps(result) + "\n" for result in results)


def _csv(results: Results) -> Iterator[str]:
    rows = ({"file": result["file"], **row} for result in results if result["utterances"] for row in table_rows(result))
    for index, row in enumerate(rows):
        yield as_csv([row.values()] if index else [row.keys(), row.values()])


def _text(results: Results) -> Iterator[str]:
    for result in results:
        if result["utterances"] is not None:
            lines = [line for utterance in result["utterances"] for line in _lines(utterance)]
            yield "\n".join([result["file"], *(lines or ["  no speech"]), ""])


def _lines(utterance: dict[str, Any]) -> Iterator[str]:
    yield f"{utterance['start']:7.2f} {utterance['end']:7.2f}  {utterance['text'] or '(no words)'}"
    notes = []
    if form := utterance.get("question_form"):
        notes.append(f"{form.replace('_', '/')} question")
    elif "mood" in utterance:
        notes.append(utterance["mood"])
    if utterance.get("intonation"):
        notes.append(f"tones {utterance['intonation']['tones']}")
    notes += [
        f"particle at {one['start']:.2f}: {one['contour'] or 'unclear'}" for one in utterance.get("particles", ())
    ]
    for name, prediction in utterance.get("predictions", {}).items():
        scores = prediction["scores"]
        notes.append(
            f"{name}: " + ", ".join(f"{label} {scores[label]:.2f}" for label in prediction["labels"] or scores)
        )
    notes += [f"{name} {value}" for name, value in utterance.get("features", {}).items() if value is not None]
    yield " " * 17 + "; ".join(notes)


def _recordings(given: list[Path]) -> list[Path]:
    if paths := find_recordings(given):
        return paths
    raise InputError(f"There are no audio or video files in {', '.join(map(str, given))}.")


def _classifiers(paths: list[Path]) -> list[Classifier]:
    classifiers = [Classifier.from_json(path.read_bytes()) for path in paths]
    if len({classifier.name for classifier in classifiers}) < len(paths):
        raise InputError("Two of the classifiers have the same name; train one again with --name.")
    return classifiers


def _baseline(classifiers: list[Classifier], options: dict[str, Any]) -> list[Cues]:
    """Also refuses, before any analysis, a classifier that could not be applied."""
    baseline = []
    if options["baseline"]:
        if not classifiers:
            raise InputError("--baseline is only of use with --classifier.")
        paths = _recordings(options["baseline"])
        for path, cues in zip(paths, _run("Baseline", baseline_of, paths, options["jobs"]), strict=True):
            if isinstance(cues, Notice):
                raise InputError(f"{path}: {cues.message}")
            baseline += cues
        if not baseline:
            raise InputError("There is no speech in the baseline.")
    for classifier in classifiers:
        classifier.predict([], baseline)
    return baseline


def _run(label: str, work: Callable[[Any], Any], items: list[Any], jobs: int | None) -> Iterator[Any]:
    results = map_in_workers(partial(_or_reason, work), items, jobs=jobs)
    with progress_bar(label) as show, closing(results):
        for done, result in enumerate(results, start=1):
            yield result
            if done < len(items):
                show(done, len(items))


def _or_reason(work: Callable[[Any], Any], item: Any) -> Any:
    try:
        return work(item)
    except UnscorableError as error:
        return error.reason


def _analyse(item: tuple[Path, str | None], **options: Any) -> dict[str, Any]:
    return analyse_file(item[0], transcript=item[1], **options)
