import os
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice
from pathlib import Path

import pytest

from prosody_core.batch import Failure, find_recordings, map_in_workers, measure_files
from prosody_core.errors import UnscorableError
from prosody_core.worker import Worker, WorkerError

# The work is given as `eval` of a string, as a worker can import that without this module's test dependencies.
PID = "__import__('os').getpid()"
CRASH = "__import__('os').kill(__import__('os').getpid(), 9)"
HANG = "__import__('re').match('(a*)*b', 'a' * 99)"


def test_a_worker_stays_warm_until_it_crashes_or_hangs():
    with Worker() as worker:
        first = worker.run(eval, PID, seconds=60)
        assert worker.run(eval, PID, seconds=60) == first != os.getpid()
        for work, seconds, code in ((CRASH, 60, "crashed"), (HANG, 0.2, "timed_out")):
            process = worker.run(eval, PID, seconds=60)
            with pytest.raises(WorkerError) as caught:
                worker.run(eval, work, seconds=seconds)
            assert caught.value.code == code
            with pytest.raises(ProcessLookupError):
                os.kill(process, 0)
        assert worker.run(eval, "6 * 7", seconds=60) == 42


def test_a_step_can_be_given_a_shorter_limit():
    with Worker() as worker, pytest.raises(WorkerError) as caught:
        worker.run(exec, f"from prosody_core.worker import limit_next_step; limit_next_step(0.1); {HANG}", seconds=600)
    assert caught.value.code == "timed_out"


def test_a_frozen_process_that_reads_nothing_is_replaced():
    with Worker() as worker:
        os.kill(worker.run(os.getpid, seconds=60), signal.SIGSTOP)
        with pytest.raises(WorkerError, match="stopped after"):
            worker.run(len, bytes(5_000_000), seconds=0.1)
        assert worker.run(len, b"ok", seconds=60) == 2


def test_errors_cross_with_their_type_and_traceback():
    from prosody_core.audio.formats import identify

    with Worker() as worker, pytest.raises(UnscorableError) as caught:
        worker.run(identify, b"", seconds=60)
    assert caught.value.reason.code == "empty_file"
    assert "in identify" in caught.value.__notes__[0]


def test_what_a_worker_prints_stays_out_of_our_output(capfd):
    with Worker() as worker:
        worker.run(partial(print, flush=True), "chatter", seconds=60)
    assert capfd.readouterr() == ("", "chatter\n")


def test_a_hanging_worker_does_not_outlive_a_killed_parent():
    hang = f"print('started', flush=True) or {HANG}"
    code = f"from prosody_core.worker import Worker; Worker().run(eval, {hang!r}, seconds=2)"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"started\n"
        parent.send_signal(signal.SIGKILL)
        parent.communicate(timeout=60)  # The pipe closes only when the worker has gone too.


def test_results_keep_their_order_past_failures():
    work = ["__import__('time').sleep(0.3) or 'slow'", CRASH, "1 / 0", "open('/no/such/file')", "'quick'"]
    results = map_in_workers(eval, work, jobs=2, prepare=None)
    assert [result.code if isinstance(result, Failure) else result for result in results] == [
        "slow", "crashed", "internal_error", "unreadable_file", "quick",
    ]  # fmt: skip


def test_a_hang_costs_only_its_own_result():
    first, second = map_in_workers(time.sleep, [600, 0], jobs=1, seconds=2, prepare=None)
    assert (first.code, second) == ("timed_out", None)


def test_results_stream_and_closing_kills_the_workers():
    results = map_in_workers(eval, (PID if number < 6 else HANG for number in count()), jobs=2, prepare=None)
    processes = set(islice(results, 6))
    results.close()
    assert 1 <= len(processes) <= 2
    for process in processes:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_ctrl_c_is_seen_whichever_thread_receives_it():
    code = (
        "import signal, threading, time; from prosody_core.batch import map_in_workers\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()\n"
        "list(map_in_workers(time.sleep, [120], jobs=1, prepare=None))"
    )
    assert b"KeyboardInterrupt" in subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60).stderr


def test_a_failure_to_prepare_ends_the_batch():
    with pytest.raises(ZeroDivisionError):
        list(map_in_workers(abs, range(100), prepare=partial(eval, "1 / 0")))


def test_folders_are_searched_and_named_files_are_kept(tmp_path):
    for name in ("b.WAV", "a/c.webm", "a/notes.txt", "a/._c.webm", ".cache/d.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_recordings([Path("z.bin"), tmp_path]) == [Path("z.bin"), tmp_path / "a/c.webm", tmp_path / "b.WAV"]


def test_files_are_measured_as_the_library_measures_them(sample_path, sample_measurement, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    good, bad, missing = measure_files([sample_path, tmp_path / "bad.wav", tmp_path / "gone.wav"], jobs=1)
    assert good.features.metrics == pytest.approx(sample_measurement.features.metrics)
    assert (bad.refusal.code, missing.code) == ("unsupported_format", "unreadable_file")
