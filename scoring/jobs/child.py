"""What runs in the analysis process. It has the speech model and no Django, and may be killed at any moment."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prosody_core.analysis.types import Analysis
from prosody_core.result import Measurement
from scoring.logs import describe_exception

if TYPE_CHECKING:
    from prosody_core.analysis.detectors import Detectors


@dataclass(frozen=True)
class Request:
    audio: bytes
    transcript: str | None = None
    analyses: tuple[str, ...] = ()
    classifiers: tuple[bytes, ...] = ()
    allow_sensitive: bool = False


_awaiting_states: list[tuple[Request, Analysis]] = []
"""The optional analyses are a second call, so that their faults cannot cost the score. They need the encoder's frames,
which are too large to send back and forth."""


def prepare(detectors_path: str) -> None:
    from prosody_core.pipeline import warm_up

    # A service manager signals every process. The worker finishes its job first, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _detectors(detectors_path)
    warm_up()


@cache
def _detectors(path: str) -> "Detectors | None":
    from prosody_core.analysis.detectors import Detectors

    return Detectors.from_json(Path(path).read_bytes()) if path else None


def guarded(function: Callable[..., Any], *arguments: Any) -> tuple[Any, str | None]:
    """The value, or a trace that is safe to log."""
    try:
        return function(*arguments), None
    except Exception as error:
        return None, describe_exception(error)


def measure(request: Request, detectors_path: str) -> Measurement:
    from prosody_core import pipeline

    measurement = pipeline.measure(request.audio, transcript=request.transcript, detectors=_detectors(detectors_path))
    if measurement.analysis is None:
        return measurement
    _awaiting_states[:] = [(request, measurement.analysis)] if request.analyses else []
    return replace(measurement, analysis=replace(measurement.analysis, frames=None))


def describe_states() -> dict[str, Any]:
    from prosody_core.audio.decode import decode
    from prosody_core.states import describe
    from prosody_core.states.classifier import Classifier

    request, analysis = _awaiting_states.pop()
    classifiers = [Classifier.from_json(data) for data in request.classifiers]
    return describe.describe_states(
        analysis, decode(request.audio), request.analyses, classifiers, allow_restricted=request.allow_sensitive
    )
