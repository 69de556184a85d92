"""Rescoring, training and evaluation, which `benchmarks/rescoring.py` times."""

import subprocess
import sys

from benchmarks.service import clean_environment
from benchmarks.speed.bench import Bench, markdown

SMALL, LARGE = 5000, 100_000
RATED = {SMALL: 100, LARGE: 2000}
MEMORY_TOLERANCE = 1.15


def _steps(bench: Bench, responses: int) -> dict[str, list[str]]:
    options = [
        f"--responses={responses}",
        f"--rated={RATED[responses]}",
        f"--database-url={bench.postgres.new_database()}",
    ]
    command = [sys.executable, "-m", "benchmarks.rescoring", *options]
    printed = subprocess.run(command, env=clean_environment(), stdout=subprocess.PIPE, text=True, check=True).stdout
    _, *rows = (line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| "))
    return {name: figures for name, *figures in rows}


def rescoring(bench: Bench) -> None:
    small, large = _steps(bench, SMALL), _steps(bench, LARGE)
    *_, small_mb = map(float, small[f"Rescore {SMALL:,} responses"])
    seconds, _, large_mb = map(float, large[f"Rescore {LARGE:,} responses"])
    bench.record(
        f"Rescoring {LARGE:,} responses from stored features, PostgreSQL",
        f"{seconds:.0f} s in {large_mb:.0f} MB ({small_mb:.0f} MB for {SMALL:,})",
        "At most 180 s, in constant memory",
        met=seconds <= 180 and large_mb <= small_mb * MEMORY_TOLERANCE,
    )
    bench.facts["rescored_per_second"] = LARGE / seconds
    rows = [
        (name, f"{stored:,}", seconds, peak)
        for stored, steps in ((SMALL, small), (LARGE, large))
        for name, (seconds, _, peak) in steps.items()
        if name != f"Rescore {stored:,} responses"
    ]
    bench.details["Training and evaluation"] = markdown(("Command", "Responses stored", "Seconds", "Peak MB"), rows)
