import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from prosody_core.batch import TIME_LIMIT_SECONDS, find_recordings
from prosody_core.errors import InputError
from prosody_core.file_scoring import FileJob, score_files
from prosody_core.task import Task
from scoring.management import help_texts, score_table
from scoring.management.arguments import positive, quiet_exits
from scoring.management.base import ModellingCommand, progress_bar
from scoring.management.transcripts import add_transcript_arguments, given_text, transcripts_for


class Command(ModellingCommand):
    help = "Score recordings, with no server or set-up."
    epilog = help_texts.SCORE

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="recordings, or folders to search")
        parser.add_argument("--json", action="store_true", help="print each full result as one line, in order")
        parser.add_argument("--jobs", type=positive, metavar="N", help="files at once (default: one for each core)")
        add_transcript_arguments(parser)
        parser.add_argument("--prompt", metavar="TEXT", help="the question that was asked, or a text file holding it")
        parser.add_argument("--passage", metavar="TEXT", help="what was to be read or repeated, or a text file")
        parser.add_argument("--expected-seconds", type=float, metavar="N", help="how long a full answer is")
        parser.add_argument("--answer-starts-at", type=float, metavar="N", help="seconds before which nothing counts")
        parser.add_argument("--model", type=Path, metavar="FILE", help="a model made by `train`")
        parser.add_argument("--detectors", type=Path, metavar="FILE", help="detectors made by `fit_detectors`")
        parser.add_argument("--textgrid", type=Path, metavar="DIR", help="write each analysis here as a TextGrid")
        parser.add_argument("--overwrite", action="store_true", help="replace TextGrids that exist")
        parser.add_argument(
            "--timeout",
            type=positive,
            default=TIME_LIMIT_SECONDS,
            metavar="SECONDS",
            help="give up on a file after this long (default: %(default)d)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        files = _plan(options)
        results = score_files(
            files,
            model=options["model"],
            detectors=options["detectors"],
            jobs=options["jobs"],
            seconds=options["timeout"],
        )
        with quiet_exits(), closing(results):
            statuses = self._show(results, len(files), as_json=options["json"])
        if len(files) > 1 and not options["json"]:
            self.stdout.write("\n" + ", ".join(f"{count} {status}" for status, count in statuses.items()))
        if statuses["failed"]:
            raise CommandError(f"{statuses['failed']} of {len(files)} files failed.")

    def _show(self, results: Iterator[dict[str, Any]], total: int, *, as_json: bool) -> Counter[str]:
        statuses: Counter[str] = Counter()
        to_terminal = self.stdout.isatty()
        with progress_bar("Scoring") as show:
            show(0, total)
            for done, result in enumerate(results, 1):
                statuses[result["status"]] += 1
                if as_json:
                    lines = [json.dumps(result)]
                else:
                    lines = [score_table.heading()] * (done == 1) + list(score_table.row(result))
                    lines += score_table.details(result) if total == 1 else ()
                # While the bar is up, `sys.stdout` prints above it.
                output = sys.stdout if to_terminal else self.stdout
                output.write("\n".join(lines) + "\n")
                output.flush()
                if done < total:
                    show(done, total)
        return statuses


def _plan(options: dict[str, Any]) -> list[FileJob]:
    """Everything that can be refused is refused before the first analysis."""
    paths = find_recordings(options["paths"])
    if not paths:
        raise InputError(f"There are no audio or video files in {', '.join(map(str, options['paths']))}.")
    transcripts = transcripts_for(paths, options)
    prompt, passage = (given_text(options[name]) if options[name] else None for name in ("prompt", "passage"))
    if passage is not None and not passage.strip():
        raise InputError("The passage holds no text.")
    task = Task(prompt, passage, options["expected_seconds"], options["answer_starts_at"])
    grids: Sequence[Path | None] = [None] * len(paths)
    if options["textgrid"]:
        grids = _textgrid_paths(paths, options["textgrid"], overwrite=options["overwrite"])
    return [FileJob(*job, task=task) for job in zip(paths, transcripts, grids, strict=True)]


def _textgrid_paths(recordings: list[Path], folder: Path, *, overwrite: bool) -> list[Path]:
    """Folders are mirrored, and `a.wav` and `a.mp3` keep their extensions, so that no two recordings share a path."""
    absolute = [Path(os.path.abspath(path)) for path in recordings]  # noqa: PTH100 - links keep their own names
    root = os.path.commonpath([path.parent for path in absolute])
    stems = Counter(path.with_suffix("") for path in set(absolute))
    names = (path if stems[path.with_suffix("")] > 1 else path.with_suffix("") for path in absolute)
    grids = [folder / f"{name.relative_to(root)}.TextGrid" for name in names]
    if not overwrite and (existing := next((grid for grid in grids if grid.exists()), None)):
        raise InputError(f"{existing} exists, and may have been edited by hand. Add --overwrite to replace it.")
    for parent in {grid.parent for grid in grids}:
        parent.mkdir(parents=True, exist_ok=True)
    return grids
