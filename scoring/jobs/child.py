"""What runs in the analysis process. It has the speech model and no Django, and may be killed at any moment."""

import signal
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

from prosody_core import pipeline
from prosody_core.analysis.types import FreshAnalysis
from prosody_core.detectors.classifiers import load_detectors
from prosody_core.errors import Notice, ProsodyError
from prosody_core.result import Measurement
from prosody_core.states.classifier import Classifier
from prosody_core.task import FREE_TASK, Task
from prosody_core.worker import limit_next_step

SAMPLE = files("prosody_core") / "data" / "sample.opus"
SAMPLE_SECONDS = 120
_REINSTALL = "Install the versions that requirements.txt pins."

DECODING_SECONDS = 60
SPARE_SECONDS = 30
"""Added to the recording's length. Many times what the analysis needs, yet a hang soon frees the worker."""


@dataclass(frozen=True)
class Request:
    audio: bytes
    transcript: str | None = None
    task: Task = FREE_TASK
    analyses: tuple[str, ...] = ()
    classifiers: tuple[bytes, ...] = ()
    allow_sensitive: bool = False


def prepare(detectors_path: str) -> None:
    """Score the bundled sample. That proves the whole path, and loads all that the first job would wait for."""
    # A service manager signals every process. The worker finishes its job first, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    load_detectors(detectors_path)
    pipeline.warm_up()
    signal.alarm(SAMPLE_SECONDS)  # The download above has no time limit, but a hang here must end the process.
    try:
        verdict = pipeline.score(measure(Request(SAMPLE.read_bytes()), detectors_path)).verdict
    except Exception as error:
        raise ProsodyError(f"The bundled sample cannot be scored: {error!r}. {_REINSTALL}") from error
    if isinstance(verdict, Notice):
        raise ProsodyError(f"The bundled sample was refused as {verdict.code}. {_REINSTALL}")


def measure(request: Request, detectors_path: str) -> Measurement:
    limit_next_step(DECODING_SECONDS)
    return pipeline.measure(
        request.audio,
        transcript=request.transcript,
        task=request.task,
        detectors=load_detectors(detectors_path),
        on_decoded=lambda recording: limit_next_step(SPARE_SECONDS + recording.duration),
        describe_states=partial(_describe_states, request) if request.analyses else None,
    )


def _describe_states(request: Request, fresh: FreshAnalysis) -> dict[str, Any]:
    # It loads Praat, which the process that sends the requests must not.
    from prosody_core.states.describe import describe_states

    limit_next_step(SPARE_SECONDS + fresh.recording.duration)
    classifiers = [Classifier.from_json(data) for data in request.classifiers]
    return describe_states(fresh, request.analyses, classifiers, allow_restricted=request.allow_sensitive)
