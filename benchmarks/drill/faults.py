"""Each fault strikes a site while `count` ordinary responses are sent to it, and says what was seen."""

import signal
import time
from collections.abc import Callable
from uuid import uuid4

from benchmarks.drill.ledger import Upload, require
from benchmarks.drill.sites import Cluster, Site, SmallDisk
from benchmarks.servers import has_ended, kill_families, signal_all
from tests.stack import eventually

RESTART_LIMIT_SECONDS = 120
ANALYSIS_QUEUE = "analysis"


def _recovery(site: Site, response_id: str, since: float) -> str:
    seconds = site.ledger.seconds_until_result(response_id, since)
    require(seconds <= RESTART_LIMIT_SECONDS, f"Abandoned work took {seconds:.0f} s to be done again.")
    return f"The interrupted job had its result {seconds:.0f} s later"


def worker_killed(site: Cluster, count: int) -> str:
    """SIGKILL of a worker mid-job"""
    with site.job_in_progress() as job, site.ledger.traffic(count):
        kill_families(site.worker)
        killed_at = time.monotonic()
    site.start_worker()
    return _recovery(site, job.response_id, killed_at)


def pool_process_killed(site: Cluster, count: int) -> str:
    """SIGKILL of only the Celery process that has the job"""
    with site.job_in_progress() as job, site.ledger.traffic(count):
        job.analysis.parent().kill()
        killed_at = time.monotonic()
    eventually(lambda: has_ended(job.analysis))  # it must not live on as an orphan
    return _recovery(site, job.response_id, killed_at)


def everything_killed(site: Cluster, count: int) -> str:
    """SIGKILL of web, worker, scheduler, PostgreSQL and Redis"""
    with site.job_in_progress() as job, site.ledger.traffic(count):
        kill_families(*site.service.processes, site.postgres.process, site.redis.process)
        killed_at = time.monotonic()
        site.postgres.start()
        site.redis.start()
        site.start()
    return _recovery(site, job.response_id, killed_at)


def redis_flushed(site: Cluster, count: int) -> str:
    """Redis flushed with a backlog in it"""
    kill_families(site.worker)
    site.ledger.send_many(count)
    redis = site.redis.client()
    lost = redis.llen(ANALYSIS_QUEUE)
    require(lost, "There was no message to lose.")
    redis.flushall()
    site.start_worker()
    site.ledger.audit()
    with site.job_in_progress():
        redis.flushall()
    return f"{lost} messages were lost; then it was flushed again under a running job"


def redis_restarted(site: Cluster, count: int) -> str:
    """Redis restarted, empty"""
    with site.job_in_progress(), site.ledger.traffic(count):
        site.redis.stop()
        site.redis.start()
    return "No process was restarted"


def redis_down(site: Cluster, count: int) -> str:
    """Redis down during the uploads"""
    kill_families(site.redis.process)
    site.ledger.send_many(count - 1)
    last = site.ledger.send()
    require(not site.ledger.refusals, "An upload was refused for want of Redis.")
    time.sleep(6)  # so that a sweep fails too
    site.redis.start()
    return f"The backlog was done {site.ledger.seconds_until_result(last, time.monotonic()):.0f} s after its return"


def postgres_restarted(site: Cluster, count: int) -> str:
    """PostgreSQL restarted, with a result to store while it is down"""
    with site.job_in_progress() as job:
        site.ledger.send_many(count // 2)
        site.postgres.stop()
        stopped_at = time.monotonic()
    site.ledger.attempt(Upload(uuid4().hex))
    require(site.ledger.refusals == ["database_unavailable"], "An upload was not refused while the database was down.")
    time.sleep(6)  # so that the result, and a sweep, find it down
    site.postgres.start()
    recovery = _recovery(site, job.response_id, stopped_at)
    with site.ledger.traffic(count - count // 2):
        kill_families(site.postgres.process)
        site.postgres.start()
    return f"{recovery}; then it was killed during uploads"


def delivered_twice(site: Cluster, count: int) -> str:
    """Every task delivered twice"""
    kill_families(site.worker)
    site.ledger.send_many(count)
    redis = site.redis.client()
    messages = redis.lrange(ANALYSIS_QUEUE, 0, -1)
    require(messages, "There was no message to repeat.")
    redis.delete(ANALYSIS_QUEUE)
    redis.rpush(ANALYSIS_QUEUE, *(message for message in messages for _ in range(2)))
    site.start_worker()
    return f"{len(messages)} messages were doubled"


def done_twice(site: Cluster, count: int) -> str:
    """A worker frozen past its lease, which then tries to store a second result"""
    with site.job_in_progress() as job:
        frozen = job.analysis.parent()
        signal_all([frozen], signal.SIGSTOP)
        frozen_at = time.monotonic()
    try:
        site.ledger.send_many(count)
        recovery = _recovery(site, job.response_id, frozen_at)
    finally:
        signal_all([frozen], signal.SIGCONT)
    eventually(lambda: site.service.output().count(f'"response": "{job.response_id}", "attempt"') >= 2)
    return recovery


def native_faults(site: Cluster, count: int) -> str:
    """One recording that hangs native code, and one that crashes it"""
    hanging, crashing, behind_them = (site.ledger.send(order) for order in ("hang", "crash", ""))
    site.ledger.send_many(count - 1)
    hung, crashed, ordinary = map(site.ledger.client.result, (hanging, crashing, behind_them))
    codes = [result["reason"] and result["reason"]["code"] for result in (hung, crashed)]
    require(codes == ["analysis_timed_out", "analysis_crashed"], f"The faults were reported as {codes}.")
    require(ordinary["finished_at"] < hung["finished_at"], "The hanging recording held up the next one.")
    tries = [site.service.output().count(f'"response": "{each}", "code"') for each in (hanging, crashing)]
    require(all(2 <= each <= 5 for each in tries), f"They were tried {tries} times.")
    return f"They were `failed` after {tries[0]} and {tries[1]} tries"


def embedded_killed(site: Site, count: int) -> str:
    """SIGKILL of everything, on the embedded stack"""
    with site.job_in_progress() as job, site.ledger.traffic(count):
        site.service.kill()
        killed_at = time.monotonic()
        site.start()
    return _recovery(site, job.response_id, killed_at)


def disk_full(site: SmallDisk, count: int) -> str:
    """A full disk under the embedded stack"""
    ledger = site.ledger
    ledger.send_many(2)  # only a few, as SQLite's log soon stops growing, and then needs no new room
    ledger.audit()
    # From no room for a row, through room for part of the audio, to room for the audio but not its record.
    for spare in range(0, len(ledger.clip) * 2, 16_384):
        with site.full(spare=spare):
            ledger.attempt(Upload(uuid4().hex))
    causes = set(ledger.refusals)
    require(causes == {"database_unavailable", "storage_unavailable"}, f"Uploads were refused as {causes}.")
    ledger.audit()
    with site.job_in_progress() as job, site.full(spare=0):
        site.gate.unlink()
        filled_at = time.monotonic()
        time.sleep(6)  # so that the result, and a sweep, find it full
        site.gate.touch()
    ledger.send_many(count - 2)
    recovery = _recovery(site, job.response_id, filled_at)
    stored = {file.name for file in (site.disk / "audio").glob("*/*/*")}
    require(stored == ledger.accepted.keys(), "Audio was left without a record.")
    return f"{recovery}; refused uploads left no record and no file"


Fault = Callable[..., str]
FAULTS: dict[type[Site], tuple[Fault, ...]] = {
    Cluster: (
        worker_killed,
        pool_process_killed,
        redis_flushed,
        redis_restarted,
        redis_down,
        postgres_restarted,
        delivered_twice,
        done_twice,
        native_faults,
        everything_killed,
    ),
    Site: (embedded_killed,),
    SmallDisk: (disk_full,),
}


def strike(site: Site, fault: Fault, count: int) -> str:
    """Raises `BrokenPromiseError` unless the service came through."""
    site.ledger.refusals.clear()
    seen = fault(site, count)
    site.ledger.audit()
    return seen
