"""Whole processes, from start to exit."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.clips import joined_wav
from benchmarks.service import clean_environment
from benchmarks.speed.bench import Bench, require_scored
from benchmarks.speed.machine import PEER_ENVIRONMENT
from prosody_core.speech.conversion import REPOSITORY, REVISION
from tests.stack import MANAGE

PEER_MODEL = PEER_ENVIRONMENT / "whisper-base-int8"
PEER = [PEER_ENVIRONMENT / "bin/python", "-P", Path(__file__).with_name("peer.py"), PEER_MODEL]
SCORE = [*MANAGE, "score", "--json", "--jobs=1"]
PEER_FILES = 12
PEER_RATIO = 3
TIMING_NOISE = 0.03
SHORT_SECONDS = 4
STARTS = 5


def _run(*command: object, one_core: bool = False) -> tuple[float, list[str]]:
    pin = partial(os.sched_setaffinity, 0, [max(os.sched_getaffinity(0))]) if one_core else None
    started = time.perf_counter()
    finished = subprocess.run(list(map(str, command)), env=clean_environment(), preexec_fn=pin, capture_output=True)
    seconds = time.perf_counter() - started
    if finished.returncode:
        raise RuntimeError(finished.stderr.decode())
    return seconds, finished.stdout.decode().splitlines()


def _install_peer() -> None:
    _run(sys.executable, "-m", "venv", PEER_ENVIRONMENT)
    _run(PEER_ENVIRONMENT / "bin/pip", "install", "--group", f"{Path(__file__).parents[2]}/pyproject.toml:peer")
    _run(*PEER, "convert", REPOSITORY, REVISION)


def against_peer(bench: Bench) -> None:
    if not PEER_MODEL.exists():
        _install_peer()
    files, peer = bench.spread(PEER_FILES), [*PEER, "transcribe"]
    (warming := bench.folder / "warming.wav").write_bytes(joined_wav(files, SHORT_SECONDS))
    for command in (peer, SCORE):  # so that neither reads its model from the disk while it is timed
        _run(*command, warming)
    peer_seconds, peer_lines = _run(*peer, *files, one_core=True)
    our_seconds, our_lines = _run(*SCORE, *files, one_core=True)
    results = [require_scored(json.loads(line)) for line in our_lines]
    audio_seconds, ratio = sum(result["duration"] for result in results), peer_seconds / our_seconds
    our_words, peer_words = (sum(len(json.loads(line)["words"]) for line in each) for each in (our_lines, peer_lines))
    bench.record(
        f"`score --jobs 1` on {len(results)} answers of 45 s, whole process, one core",
        f"{ratio:.1f}x the peer: {audio_seconds / our_seconds:.1f} s of audio a second against "
        f"{audio_seconds / peer_seconds:.1f} ({our_words:,} words against {peer_words:,})",
        f"At least {PEER_RATIO}x",
        met=ratio >= PEER_RATIO,
    )
    _with_passage(bench, *max(zip(files, results, strict=True), key=lambda pair: len(pair[1]["words"])))


def _with_passage(bench: Bench, path: Path, result: dict) -> None:
    """One passage serves all of a command's files, so they are copies of one answer, and it is that answer's words."""
    copies = [shutil.copy(path, bench.folder / f"reading-{index}{path.suffix}") for index in range(PEER_FILES)]
    free_seconds, _ = _run(*SCORE, *copies, one_core=True)
    seconds, lines = _run(*SCORE, f"--passage={result['transcript']}", *copies, one_core=True)
    if any(require_scored(json.loads(line))["miscues"] is None for line in lines):
        raise RuntimeError("The passage was not used.")
    bench.record(
        "The same with a passage",
        f"{seconds / free_seconds:.2f} of the time without: {seconds:.1f} s against {free_seconds:.1f}",
        f"No slower, to within {TIMING_NOISE:.0%}",
        met=seconds <= free_seconds * (1 + TIMING_NOISE),
    )


def from_cold(bench: Bench) -> None:
    (clip := bench.folder / "short.wav").write_bytes(joined_wav(bench.recordings[-1:], SHORT_SECONDS))
    require_scored(json.loads(_run(*MANAGE, "score", "--json", clip)[1][0]))
    for through, arguments, limit in (
        ("`--help`", ["--help"], 0.7),
        ("`score --help`", ["score", "--help"], 0.7),
        (f"`score` on a {SHORT_SECONDS} s clip, from cold", ["score", clip], 3),
    ):
        seconds = median(_run(*MANAGE, *arguments)[0] for _ in range(STARTS))
        bench.record(through, f"{seconds:.2f} s", f"At most {limit} s", met=seconds <= limit)
