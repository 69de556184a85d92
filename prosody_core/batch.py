"""Many files on every core, in order, carrying on past any that fails."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING, Any, TypeVar

from prosody_core.errors import Notice
from prosody_core.worker import Worker, WorkerError

if TYPE_CHECKING:
    from prosody_core.detectors.classifiers import Detectors
    from prosody_core.result import Measurement

Item = TypeVar("Item")
T = TypeVar("T")

TIME_LIMIT_SECONDS = 600.0
MEDIA_SUFFIXES = frozenset(
    f".{suffix}"
    for suffixes in (
        ("wav", "wave", "flac", "mp3", "mp2", "ogg", "oga", "opus", "spx", "weba", "mka", "m4a", "aac", "amr"),
        ("aif", "aiff", "aifc", "caf", "webm", "mkv", "mp4", "m4v", "mov", "3gp", "3gpp", "avi", "ogv"),
    )
    for suffix in suffixes
)
_RESULTS_AHEAD = 16  # Per worker: how far the others may run on while one file is slow.


@dataclass(frozen=True)
class Failure(Notice):
    """No result, through no fault of the recording: `unreadable_file`, `timed_out`, `crashed` or `internal_error`."""


def usable_cores() -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Each folder is replaced by the audio and video files below it, sorted, without hidden ones."""
    found = []
    for path in paths:
        found += sorted(file for file in path.rglob("*") if _is_recording(file, path)) if path.is_dir() else [path]
    return found


def _is_recording(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in MEDIA_SUFFIXES and not hidden and file.is_file()


def warm_up() -> None:
    """Load the pipeline. The process that hands out the work never needs to."""
    from prosody_core import pipeline

    pipeline.warm_up()


def map_in_workers(
    function: Callable[[Item], T],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
    prepare: Callable[[], object] | None = warm_up,
) -> Generator[T | Failure, None, None]:
    """`function(item)` for each item, in order, as the results come. An error in `prepare` ends the whole batch.

    `function` must be importable, or a `partial` of one that is. Closing the iterator kills the workers.
    """
    jobs = jobs or usable_cores()
    idle: LifoQueue[Worker] = LifoQueue()

    def attempt(item: Item) -> T | Failure:
        worker = idle.get()
        try:
            worker.start()
            try:
                return worker.run(function, item, seconds=seconds)
            except Exception as error:
                return _failure(error)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(jobs):
            idle.put(stack.enter_context(Worker(prepare)))
        pending: deque[Future[T | Failure]] = deque()
        for item in items:
            pending.append(threads.submit(attempt, item))
            if len(pending) >= jobs * _RESULTS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _failure(error: Exception) -> Failure:
    if isinstance(error, WorkerError):
        return Failure(error.code, str(error))
    if isinstance(error, OSError) and error.filename:
        return Failure("unreadable_file", f"Cannot open {error.filename}: {error.strerror}.")
    return Failure("internal_error", f"{type(error).__name__}: {error}")


def measure_files(
    paths: Iterable[Path],
    *,
    jobs: int | None = None,
    transcripts: Iterable[str | None] | None = None,
    detectors: "Detectors | None" = None,
    then: "Callable[[Path, Measurement], Any] | None" = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Iterator[Any]:
    """Each file's `Measurement` or `Failure`, in order. `transcripts` has one entry per path.

    With `then`, the result is `then(path, measurement)`, computed in the worker. Only there does the analysis still
    have its encoder frames.
    """
    items = ((path, None) for path in paths) if transcripts is None else zip(paths, transcripts, strict=True)
    return map_in_workers(partial(_measure, detectors, then), items, jobs=jobs, seconds=seconds)


def _measure(
    detectors: "Detectors | None", then: "Callable[[Path, Measurement], Any] | None", item: tuple[Path, str | None]
) -> Any:
    from prosody_core.pipeline import measure

    path, transcript = item
    measurement = measure(path, transcript=transcript, detectors=detectors)
    if then is not None:
        return then(path, measurement)
    return replace(measurement, analysis=measurement.analysis and replace(measurement.analysis, frames=None))
