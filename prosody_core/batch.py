"""Many files on every core, in order, carrying on past any that fails."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from prosody_core.detectors.classifiers import Detectors
from prosody_core.errors import Notice
from prosody_core.pipeline import measure, warm_up
from prosody_core.result import Measurement
from prosody_core.worker import WorkerError, WorkerPool, usable_cores

TIME_LIMIT_SECONDS = 600.0
MEDIA_SUFFIXES = frozenset(
    f".{suffix}"
    for suffixes in (
        ("wav", "wave", "flac", "mp3", "mp2", "ogg", "oga", "opus", "spx", "weba", "mka", "m4a", "aac", "amr"),
        ("aif", "aiff", "aifc", "caf", "webm", "mkv", "mp4", "m4v", "mov", "3gp", "3gpp", "avi", "ogv"),
    )
    for suffix in suffixes
)
_INTERRUPT_CHECK_SECONDS = 0.2
_RESULTS_AHEAD = 16  # Per worker: how far the others may run on while one file is slow.


@dataclass(frozen=True)
class Failure(Notice):
    """No result, through no fault of the recording: `unreadable_file`, `timed_out`, `crashed` or `internal_error`."""


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Each folder is replaced by the audio and video files below it, sorted, without hidden ones."""
    found = []
    for path in paths:
        found += sorted(file for file in path.rglob("*") if _is_recording(file, path)) if path.is_dir() else [path]
    return found


def _is_recording(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in MEDIA_SUFFIXES and not hidden and file.is_file()


def map_in_workers[Item, T](
    function: Callable[[Item], T],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
    prepare: Callable[[], object] | None = warm_up,
) -> Generator[T | Failure]:
    """`function(item)` for each item, in order, as the results come. An error in `prepare` ends the whole batch.

    `function` must be importable, or a `partial` of one that is. Closing the iterator kills the workers.
    """
    jobs = jobs or usable_cores()
    pool = WorkerPool(jobs, prepare)

    def attempt(item: Item) -> T | Failure:
        with pool.borrow() as worker:
            try:
                return worker.run(function, item, seconds=seconds)
            except Exception as error:
                return _failure(error)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.enter_context(closing(pool))
        pending: deque[Future[T | Failure]] = deque()
        for item in items:
            pending.append(threads.submit(attempt, item))
            if len(pending) >= jobs * _RESULTS_AHEAD:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())


def _result[T](future: Future[T]) -> T:
    """Waits in short turns. Ctrl-C may be delivered to another thread, and an untimed wait would then never see it."""
    while not wait([future], _INTERRUPT_CHECK_SECONDS).done:
        pass
    return future.result()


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
    detectors: Detectors | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Iterator[Measurement | Failure]:
    """Each file's analysis and features, in order. `transcripts` has one entry per path."""
    items = ((path, None) for path in paths) if transcripts is None else zip(paths, transcripts, strict=True)
    return map_in_workers(partial(_measure, detectors), items, jobs=jobs, seconds=seconds)


def _measure(detectors: Detectors | None, item: tuple[Path, str | None]) -> Measurement:
    path, transcript = item
    return measure(path, transcript=transcript, detectors=detectors)
