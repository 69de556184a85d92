"""Doing one job, from claim to result."""

import logging
import time
from functools import partial

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection

from prosody_core.errors import IncompatibleFeaturesError, Notice
from prosody_core.pipeline import score
from prosody_core.states import ANALYSES
from prosody_core.worker import Worker
from scoring.jobs import queue, results
from scoring.jobs.analyser import CRASHED, WENT_WRONG, AnalysisError, JobWithdrawnError, measure
from scoring.jobs.child import Request
from scoring.models import Job, Platform
from scoring.records.classifiers import usable_classifiers
from scoring.runtime.broker import wake_worker
from scoring.runtime.logs import describe_exception

logger = logging.getLogger(__name__)

MAX_FAULTS = 3
MAX_ATTEMPTS = 8
"""Higher than `MAX_FAULTS`, as a worker's death is seldom the recording's doing."""
RETRY_SECONDS = 5

AUDIO_MISSING = Notice("audio_missing", "The stored audio cannot be found. This is a fault of the service.")
MODEL_INCOMPATIBLE = Notice(
    "model_incompatible", "The platform's model was fitted on an earlier analysis. Train a new one, then rescore."
)


def work_once(analyser: Worker) -> bool:
    """Do the next job. False if there is none."""
    analyser.start()  # first, so that a worker that cannot load the model takes no job
    job = queue.claim()
    if job is None:
        return False
    if queue.has_waiting():
        wake_worker()  # each worker wakes the next, so one message is enough to drain any backlog
    started = time.monotonic()
    outcome = _attempt(job, analyser)
    seconds = round(time.monotonic() - started, 2)
    logger.info("Job %s", outcome, extra={"response": job.response_id, "attempt": job.attempts, "seconds": seconds})
    return True


def _attempt(job: Job, analyser: Worker) -> str:
    if job.attempts > MAX_ATTEMPTS:
        results.fail(job, CRASHED)
        return "failed"
    try:
        request = _request(job)
    except FileNotFoundError:
        return _after_fault(job, AnalysisError(AUDIO_MISSING))
    except OSError:
        logger.exception("The audio storage is unreachable")
        queue.release(job, delay=RETRY_SECONDS, count_attempt=False)
        return "put off"
    try:
        _analyse_and_store(job, request, analyser)
    except JobWithdrawnError:
        return "withdrawn"
    except AnalysisError as error:
        return _after_fault(job, error)
    except IncompatibleFeaturesError:
        return _after_fault(job, AnalysisError(MODEL_INCOMPATIBLE))
    except OperationalError, InterfaceError:
        raise  # the database is down or full; the lease runs out and the job comes back
    except Exception as error:
        return _after_fault(job, AnalysisError(WENT_WRONG, describe_exception(error)))
    return "done"


def _request(job: Job) -> Request:
    response = job.response
    # The operator may have removed a classifier, or switched it off, since the upload.
    installed = usable_classifiers(job.platform).filter(name__in=response.analyses).values_list("name", "data")
    classifiers = {name: bytes(data) for name, data in installed}
    with response.open_audio() as file:
        return Request(
            audio=file.read(),
            transcript=response.supplied_transcript or None,
            task=response.task,
            analyses=tuple(name for name in response.analyses if name in ANALYSES or name in classifiers),
            classifiers=tuple(classifiers.values()),
            allow_sensitive=job.platform.allow_sensitive_classifiers,
        )


def _analyse_and_store(job: Job, request: Request, analyser: Worker) -> None:
    measurement = measure(analyser, request, partial(keep_lease, job))
    platform = Platform.objects.get(pk=job.platform_id)  # a model may have been activated meanwhile
    model = platform.load_model()
    results.complete(job, score(measurement, model, min_speech_seconds=platform.min_speech_seconds), model.scale)


def keep_lease(job: Job) -> None:
    """Raises `JobWithdrawnError` once the job is no longer this worker's."""
    try:
        if not queue.renew(job):
            raise JobWithdrawnError
    except DatabaseError:
        connection.close()  # it may be back before the lease runs out


def _after_fault(job: Job, error: AnalysisError) -> str:
    details = {"response": job.response_id, "code": error.reason.code, "exception": error.trace}
    logger.error("The analysis failed", extra=details)
    if job.attempts >= MAX_FAULTS:
        results.fail(job, error.reason)
        return "failed"
    queue.release(job, delay=RETRY_SECONDS * job.attempts, count_attempt=True)
    return "to be retried"
