"""A warm process that can be killed. Praat and the codecs are native code: they may hang or crash, and cannot be
interrupted from a thread."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self, TypeVar

from prosody_core.errors import ProsodyError

T = TypeVar("T")

# Not `multiprocessing.Process`: it cannot start inside a Celery child, and it imports the caller's main script again.
# Ctrl-C reaches the whole process group, and is the parent's to handle.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[2:]; "
    "from prosody_core.worker import serve; serve(int(sys.argv[1]))"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ORPHAN_GRACE_SECONDS = 5


class WorkerError(ProsodyError):
    """The process gave no answer. The code is `timed_out` or `crashed`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Worker:
    """Runs one importable function at a time in a child process, which is replaced when it dies.

    `prepare` runs once in each new process, with no time limit. `close` may be called from any thread.
    """

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._prepare = prepare
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Return once a prepared process is waiting. Raises whatever `prepare` raises."""
        with self._lock:
            if self._closed:
                raise WorkerError("crashed", "The analysis was stopped.")
            if self._process is not None and self._process.poll() is None:
                return
            self._connection, childs_end = Pipe()
            with childs_end:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _BOOTSTRAP, str(childs_end.fileno()), *map(str, sys.path)],
                    pass_fds=[childs_end.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=2,  # Nothing that a library prints may mix with the caller's output.
                    env=os.environ | _ONE_THREAD,
                )
        try:
            self._call(_prepare, (self._prepare,), None)
        except BaseException:
            self._kill()
            raise

    def run(self, function: Callable[..., T], *arguments: Any, seconds: float) -> T:
        """Return or raise as `function(*arguments)` would. Raises `WorkerError` if it crashes or overruns."""
        self.start()
        return self._call(function, arguments, seconds)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._kill()

    def _call(self, function: Callable[..., T], arguments: tuple[Any, ...], seconds: float | None) -> T:
        try:
            self._connection.send((function, arguments, seconds))
            if not self._connection.poll(seconds):
                raise WorkerError("timed_out", f"The analysis was stopped after {seconds:g} s.")
            value, error = self._connection.recv()
        except (EOFError, OSError):
            raise WorkerError("crashed", f"The analysis process ended with status {self._kill()}.") from None
        except BaseException:
            self._kill()  # Its late answer would be taken for the next call's.
            raise
        if error is not None:
            raise error
        return value

    def _kill(self) -> int | None:
        if (process := self._process) is None:
            return None
        process.kill()
        return process.wait()


def _prepare(prepare: Callable[[], object] | None) -> None:
    if prepare is not None:
        prepare()


def serve(descriptor: int) -> None:
    """The child's whole life. It ends when the parent goes away."""
    connection = Connection(descriptor)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            _answer(connection, connection.recv_bytes())
    os._exit(0)


def _answer(connection: Connection, request: bytes) -> None:
    try:
        function, arguments, seconds = pickle.loads(request)
        # If the parent is killed while we hang, the alarm's default action ends us.
        signal.alarm(0 if seconds is None else int(seconds) + _ORPHAN_GRACE_SECONDS)
        answer = pickle.dumps((function(*arguments), None))
    except Exception as error:
        answer = pickle.dumps((None, _portable(error)))
    signal.alarm(0)
    connection.send_bytes(answer)


def _portable(error: Exception) -> Exception:
    """A copy that survives the journey to the parent, with the child's traceback as a note."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note("".join(traceback.format_exception(error)))
    return copy
