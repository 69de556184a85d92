"""Uploads and jobs through the running service."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median

import numpy as np
import psutil
from urllib3 import encode_multipart_formdata

from benchmarks.clips import SAMPLE, joined_wav
from benchmarks.servers import family
from benchmarks.service import Client, Service
from benchmarks.speed.analysis import WarmAnalysis
from benchmarks.speed.bench import Bench, markdown, p95_ms, require_scored, timed
from benchmarks.speed.bulk import backup
from tests.stack import eventually

LATENCY_FILES = 8
QUEUE_FILES = 64
UPLOADS, UPLOADERS, UPLOAD_BYTES = 2000, 8, 200_000
WARMING_UPLOADS = 100


def upload_to_result(bench: Bench) -> None:
    files = [path.read_bytes() for path in bench.spread(LATENCY_FILES)]
    for stack, new_service in (("SQLite", bench.embedded), ("PostgreSQL and Redis", bench.clustered)):
        with new_service() as service, WarmAnalysis() as analysis:
            client = service.new_platform()
            service.environment["PROSODIST_WORKERS"] = "1"  # so that one upload warms every worker
            service.serve()
            _scored_in_one_call(client, files[0])
            analysis.time(files[0])
            pairs = [(timed(_scored_in_one_call, client, audio), analysis.time(audio)[0]) for audio in files]
        above = median(whole - alone for whole, alone in pairs)
        measured = f"{above:.2f} s above the analysis, which takes {median(alone for _, alone in pairs):.2f} s"
        bench.record(f"Upload to result, 45 s answer, {stack}", measured, "At most 0.5 s above", met=above <= 0.5)


def _scored_in_one_call(client: Client, audio: bytes) -> None:
    require_scored(client.upload(audio, {"Prefer": "wait=60"}).json())


def two_workers(bench: Bench) -> None:
    files, seconds, spent = bench.spread(QUEUE_FILES), [], []
    with bench.clustered() as service:
        client = service.new_platform()
        service.start("scheduler")
        service.serve("web")
        analysers = []
        for _ in range(2):
            analysers.append(_add_warm_worker(service, client))
            before = _cpu_seconds(analysers)
            seconds.append(_drain(client, files))
            spent.append((_cpu_seconds(analysers) - before) / len(files))
    bench.details["Processor seconds for each answer"] = markdown(
        ("Workers", "Analysis", "The rest of the machine"),
        [(count, f"{analysis:.2f}", f"{whole - analysis:.2f}") for count, (analysis, whole) in enumerate(spent, 1)],
    )
    ratio, (one, two) = seconds[0] / seconds[1], (60 * len(files) / each for each in seconds)
    measured = f"{ratio:.2f}x one worker: {two:.0f} answers a minute against {one:.0f}"
    bench.record(f"Two workers draining {len(files)} answers", measured, "At least 1.8x", met=ratio >= 1.8)
    bench.facts["core_seconds"] = 2 * seconds[1] / len(files)
    bench.facts["audio_bytes"] = mean(path.stat().st_size for path in files)


def _cpu_seconds(analysers: list[psutil.Process]) -> np.ndarray:
    """Used so far by those processes, and by the whole machine."""
    used = [each.cpu_times() for each in analysers]
    machine = psutil.cpu_times()
    return np.array([sum(each.user + each.system for each in used), machine.user + machine.nice + machine.system])


def _add_warm_worker(service: Service, client: Client) -> psutil.Process:
    """Returns its analysis process. It is warm once it has done a job, which its own log shows."""
    shared_log, service.log = service.log, service.folder / f"worker-{len(service.processes)}.txt"
    worker = service.start("worker", "--concurrency=1")
    own_log, service.log = service.log, shared_log

    def has_worked() -> bool:
        _drain(client, [SAMPLE] * 2)
        return "Job done" in own_log.read_text()

    eventually(has_worked)
    return family(worker.pid)[-1]


def _drain(client: Client, files: list[Path]) -> float:
    """From the first upload to the last result, by the service's own clock."""
    ids = [client.submit(path.read_bytes(), test_taker=path.stem) for path in files]
    results = [require_scored(client.result(each)) for each in reversed(ids)]
    first, last = min(each["created_at"] for each in results), max(each["finished_at"] for each in results)
    return (datetime.fromisoformat(last) - datetime.fromisoformat(first)).total_seconds()


def accepting(bench: Bench) -> None:
    audio = joined_wav(bench.recordings, UPLOAD_BYTES / 32_000)
    with bench.clustered() as service:
        client = service.new_platform()
        web = service.serve("web")

        # Not through `requests`, which would take a good share of the cores that the service is measured on.
        def upload(number: int) -> float:
            body, kind = encode_multipart_formdata({"test_taker": str(number // 5), "audio": ("answer.wav", audio)})
            headers = client.headers | {"Content-Type": kind, "Idempotency-Key": str(number), "Connection": "close"}
            connection, started = HTTPConnection("127.0.0.1", service.port, timeout=60), time.perf_counter()
            connection.request("POST", "/api/v1/responses/", body, headers)
            with connection.getresponse() as answer:
                text = answer.read()
            if answer.status != 202:
                raise RuntimeError(text.decode())
            return time.perf_counter() - started

        with ThreadPoolExecutor(UPLOADERS) as pool:
            list(pool.map(upload, range(UPLOADS, UPLOADS + WARMING_UPLOADS)))
            started = time.perf_counter()
            seconds = list(pool.map(upload, range(UPLOADS)))
            rate = UPLOADS / (time.perf_counter() - started)
        has_model = any("onnxruntime" in each.path for process in family(web.pid) for each in process.memory_maps())
        backup(bench, service, UPLOADS + WARMING_UPLOADS)
    bench.record(
        f"Accepting 200 KB uploads from {UPLOADERS} clients, PostgreSQL, workers stopped",
        f"{rate:.0f} a second, p95 {p95_ms(seconds):.0f} ms; speech model {'' if has_model else 'not '}loaded",
        "At least 100 a second, p95 at most 150 ms",
        met=rate >= 100 and p95_ms(seconds) <= 150 and not has_model,
    )
    bench.facts["uploads_per_second"] = rate
