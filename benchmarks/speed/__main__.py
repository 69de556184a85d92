"""Measure every speed target, and print the tables of docs/performance.md. Needs Linux, PostgreSQL and Redis."""

import argparse
import sys
import textwrap
import traceback
from contextlib import ExitStack
from pathlib import Path

from benchmarks.service import clean_up_on_sigterm, scratch_folder
from benchmarks.speed import analysis, archive, bulk, command_line, modelling, reads, sizing, throughput
from benchmarks.speed.bench import Bench, markdown, timed
from benchmarks.speed.machine import describe_machine
from prosody_core.batch import find_recordings


def large_archive(bench: Bench) -> None:
    with archive.opened(bench) as opened:
        bench.facts |= opened.bytes_per_response
        bench.details["Storage"] = sizing.storage(bench.facts)
        picks = reads.pick(opened)
        reads.api(bench, opened, picks)
        reads.console(bench, opened, picks)
        bulk.export_and_erasure(bench, opened)


ROWS = {
    "peer": command_line.against_peer,
    "short": analysis.short_clip,
    "long": analysis.long_recording,
    "latency": throughput.upload_to_result,
    "workers": throughput.two_workers,
    "uploads": throughput.accepting,
    "archive": large_archive,
    "rescoring": modelling.rescoring,
    "start": command_line.from_cold,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder whose avalinguo/ holds spontaneous answers of 45 s")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--archive", type=Path, metavar="FOLDER", help="keep the large database here, or reuse it")
    parser.add_argument("--responses", type=int, default=1_000_000, help="in a new archive (default: %(default)s)")
    options = parser.parse_args()
    recordings = find_recordings([options.corpora.resolve() / "avalinguo"])
    if len(recordings) < throughput.QUEUE_FILES:
        parser.error(f"{options.corpora / 'avalinguo'} must hold at least {throughput.QUEUE_FILES} recordings")

    clean_up_on_sigterm()
    failed = []
    with scratch_folder() as folder, ExitStack() as resources:
        bench = Bench(
            recordings, folder, (options.archive or folder / "archive").resolve(), options.responses, resources
        )
        for name in options.only:
            try:
                print(f"{name}: took {timed(ROWS[name], bench):.0f} s", file=sys.stderr)
            except Exception:  # the other rows' minutes are not thrown away
                traceback.print_exc()
                failed.append(name)
    print(_report(bench))
    if failed:
        sys.exit(f"These rows could not be measured: {', '.join(failed)}")


def _report(bench: Bench) -> str:
    sections = ["## Targets", textwrap.fill(describe_machine(), 120)]
    sections.append(markdown(("Through", "Measured", "Target", "Met"), bench.targets))
    if bench.facts.keys() >= sizing.NEEDED:
        sections += ["## A million responses a day", sizing.sizing(bench.facts)]
    for title, table in bench.details.items():
        sections += [f"## {title}", table]
    return "\n\n".join(sections)


if __name__ == "__main__":
    main()
