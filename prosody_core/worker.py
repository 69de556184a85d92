"""Warm processes that can be killed. Praat and the codecs are native code: they may hang or crash, and cannot be
interrupted from a thread."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import LifoQueue
from typing import Any, Self

from prosody_core.errors import ProsodyError

# Not `multiprocessing.Process`: it cannot start inside a Celery child, and it imports the caller's main script again.
# Ctrl-C reaches the whole process group, and is the parent's to handle.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[2:]; "
    "from prosody_core.worker import serve; serve(int(sys.argv[1]))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Each window makes and frees arrays of up to 16 MB. Glibc would otherwise ask the kernel for each again, page by page.
# Larger ones span a long recording, and would leave holes in the heap.
_REUSE_MEMORY = {
    "GLIBC_TUNABLES": (
        f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold={16 * 2**20}:glibc.malloc.trim_threshold={128 * 2**20}"
    )
}
_ORPHAN_GRACE_SECONDS = 5

_deadline: float | None = None
"""In a child, when the present call must have ended, on the monotonic clock."""


class WorkerError(ProsodyError):
    """The process gave no answer. The code is `timed_out` or `crashed`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def usable_cores() -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except OSError, ValueError:
        return cores
    return min(cores, -(-quota // period))


class Worker:
    """Runs one importable function at a time in a child process, which is replaced when it dies.

    `prepare` runs once in each new process, with no time limit. `start` and `close` may be called from any thread.
    """

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._prepare = prepare
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._starting, self._spawning = threading.Lock(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Return once a prepared process is waiting. Raises whatever `prepare` raises."""
        with self._starting:
            if self._spawn() and self._prepare:
                try:
                    self._call(self._prepare, (), seconds=None)
                except BaseException:
                    self._kill()
                    raise

    def run[T](
        self,
        function: Callable[..., T],
        *arguments: Any,
        seconds: float,
        heartbeat: Callable[[], object] | None = None,
        heartbeat_seconds: float = 3,
    ) -> T:
        """Return or raise as `function(*arguments)` would. Raises `WorkerError` if it crashes or overruns.

        `heartbeat` is called at intervals while the function runs. If it raises, the process is killed.
        """
        self.start()
        return self._call(function, arguments, seconds, heartbeat, heartbeat_seconds)

    def close(self) -> None:
        with self._spawning:
            self._closed = True
        self._kill()

    def _spawn(self) -> bool:
        """False if a process is running already."""
        with self._spawning:
            if self._closed:
                raise WorkerError("crashed", "The analysis was stopped.")
            if self.is_running:
                return False
            self._connection, childs_end = Pipe()
            with childs_end:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _BOOTSTRAP, str(childs_end.fileno()), *map(str, sys.path)],
                    pass_fds=[childs_end.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=2,  # Nothing that a library prints may mix with the caller's output.
                    env=_REUSE_MEMORY | os.environ | _ONE_THREAD,
                )
            return True

    def _call[T](
        self,
        function: Callable[..., T],
        arguments: tuple[Any, ...],
        seconds: float | None,
        heartbeat: Callable[[], object] | None = None,
        heartbeat_seconds: float = 3,
    ) -> T:
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        # Pickled here, since the thread below would keep the memory of a large upload in a heap of its own.
        request = pickle.dumps((function, arguments, seconds))
        # In a thread, because even sending blocks for good when the process is frozen.
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(self._exchange, request)
            del request
            try:
                while not wait([reply], min(heartbeat_seconds, deadline - time.monotonic())).done:
                    if time.monotonic() >= deadline:
                        raise WorkerError("timed_out", f"The analysis was stopped after {seconds:g} s.")
                    if heartbeat:
                        heartbeat()
                value, error, stack = reply.result()
            except BaseException:
                self._kill()  # Its late answer would be taken for the next call's.
                raise
        if error is not None:
            error.worker_stack = stack  # For logs: unlike the message, it quotes no data.
            error.add_note(stack)
            raise error
        return value

    def _exchange(self, request: bytes) -> Any:
        try:
            self._connection.send_bytes(request)
            return self._connection.recv()
        except EOFError, OSError:
            status = self._kill()
        if status == -signal.SIGALRM:
            raise WorkerError("timed_out", "A step of the analysis overran its time limit.")
        raise WorkerError("crashed", f"The analysis process ended with status {status}.")

    def _kill(self) -> int | None:
        if (process := self._process) is None:
            return None
        process.kill()
        return process.wait()


class WorkerPool:
    """Workers that several threads share. Each process starts when it is first needed."""

    def __init__(self, size: int, prepare: Callable[[], object] | None = None) -> None:
        self._workers = [Worker(prepare) for _ in range(size)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Worker]:
        """A started worker, as soon as one is idle."""
        worker = self._idle.get()
        try:
            worker.start()
            yield worker
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def limit_next_step(seconds: float) -> None:
    """Called inside a worker: end the process unless it answers, or calls this again, within `seconds`."""
    if _deadline is not None:
        signal.setitimer(signal.ITIMER_REAL, max(min(seconds, _deadline - time.monotonic()), 1e-3))


def serve(descriptor: int) -> None:
    """The child's whole life. It ends when the parent goes away."""
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            _answer(connection, connection.recv_bytes())
    os._exit(0)


def _answer(connection: Connection, request: bytes) -> None:
    global _deadline
    try:
        function, arguments, seconds = pickle.loads(request)
        del request  # It may hold a whole upload.
        # If the parent is killed while we hang, the alarm's default action ends us.
        _deadline = None if seconds is None else time.monotonic() + seconds + _ORPHAN_GRACE_SECONDS
        limit_next_step(float("inf"))
        answer = pickle.dumps((function(*arguments), None, None))
    except Exception as error:
        answer = pickle.dumps((None, _portable(error), "".join(traceback.format_tb(error.__traceback__))))
    signal.alarm(0)
    connection.send_bytes(answer)


def _portable(error: Exception) -> Exception:
    """A copy that survives the journey to the parent."""
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
