"""What runs in the analysis process. It has the speech model and no Django, and may be killed at any moment."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prosody_core.errors import Notice, UnscorableError
from prosody_core.result import Measurement
from scoring.runtime.logs import describe_exception

if TYPE_CHECKING:
    from prosody_core.detectors.classifiers import Detectors


@dataclass(frozen=True)
class Request:
    audio: bytes
    transcript: str | None = None
    analyses: tuple[str, ...] = ()
    classifiers: tuple[bytes, ...] = ()
    allow_sensitive: bool = False


_job: dict[str, Any] = {}
"""What each step leaves for the next, being too large to send back and forth. Each step has its own time limit."""


def prepare(detectors_path: str) -> None:
    from prosody_core.pipeline import warm_up

    # A service manager signals every process. The worker finishes its job first, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _detectors(detectors_path)
    warm_up()


@cache
def _detectors(path: str) -> "Detectors | None":
    from prosody_core.detectors.classifiers import Detectors

    return Detectors.from_json(Path(path).read_bytes()) if path else None


def guarded(function: Callable[..., Any], *arguments: Any) -> tuple[Any, str | None]:
    """The value, or a trace that is safe to log."""
    try:
        return function(*arguments), None
    except Exception as error:
        return None, describe_exception(error)


def decode(request: Request) -> float | Notice:
    """The recording's length in seconds, or why it cannot be read."""
    from prosody_core.audio import decode

    try:
        _job.update(request=request, recording=decode.decode(request.audio))
    except UnscorableError as error:
        return error.reason
    return _job["recording"].duration


def measure(detectors_path: str) -> Measurement:
    from prosody_core.analysis.analyse import analyse
    from prosody_core.pipeline import measure_analysis

    analysis = analyse(_job["recording"], transcript=_job["request"].transcript, detectors=_detectors(detectors_path))
    _job["analysis"] = analysis
    return replace(measure_analysis(analysis), analysis=replace(analysis, frames=None))


def describe_states() -> dict[str, Any]:
    from prosody_core.states import describe
    from prosody_core.states.classifier import Classifier

    request = _job["request"]
    classifiers = [Classifier.from_json(data) for data in request.classifiers]
    return describe.describe_states(
        _job["analysis"], _job["recording"], request.analyses, classifiers, allow_restricted=request.allow_sensitive
    )


def forget() -> None:
    """An idle process holds nobody's voice."""
    _job.clear()
