import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from prosody_core.batch import Failure, map_in_workers
from prosody_core.errors import InputError
from prosody_core.fitting.detectors import Example, find_annotated, fit_detectors, load_example
from prosody_core.worker import usable_cores
from scoring.management import help_texts
from scoring.management.arguments import positive
from scoring.management.base import ModellingCommand, check_writable, progress_bar


class Command(ModellingCommand):
    help = "Fit stress and tone detectors on recordings with ToBI TextGrids, for `score --detectors`."
    epilog = help_texts.FIT_DETECTORS

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="recordings, each with a TextGrid; a subfolder for each speaker")
        parser.add_argument("--output", "-o", type=Path, required=True, metavar="FILE", help="where to save them")
        parser.add_argument("--json", action="store_true", help="print the evaluation as JSON")
        parser.add_argument("--jobs", type=positive, metavar="N", help="files at once (default: one for each core)")

    def handle(self, *args: Any, **options: Any) -> None:
        folder, output, jobs = options["folder"], options["output"], options["jobs"] or usable_cores()
        check_writable(output)
        if not (files := find_annotated(folder)):
            raise InputError(f"There are no TextGrids in {folder}.")
        examples: dict[Path, Example] = {}
        with progress_bar("Analysing") as show:
            loaded = map_in_workers(load_example, files.items(), jobs=jobs)
            for done, (grid, example) in enumerate(zip(files, loaded, strict=True), 1):
                if isinstance(example, Example):
                    examples[grid.relative_to(folder)] = example
                else:
                    self.stderr.write(
                        f"Left out {grid}: {example.message if isinstance(example, Failure) else example}"
                    )
                show(done, len(files))
        detectors = fit_detectors(examples, jobs=jobs)
        output.write_bytes(detectors.to_json())
        self.stdout.write(json.dumps(detectors.evaluation) if options["json"] else _table(detectors.evaluation))


def _table(evaluation: dict[str, Any]) -> str:
    lines = [
        "{recordings:,} recordings, {syllables:,} syllables; {folds} folds, holding out whole {held_out}.\n".format(
            **evaluation
        ),
        f"{'Label':<12}{'Count':>8}{'Precision':>11}{'Recall':>11}{'F':>11}",
    ]
    for label, figures in evaluation["labels"].items():
        shares = ("-" if figures[name] is None else f"{figures[name]:.2f}" for name in ("precision", "recall", "f"))
        lines.append(f"{label:<12}{figures['count']:>8,}" + "".join(f"{share:>11}" for share in shares))
    return "\n".join(lines)
