"""The one path from bytes to scores, which every interface takes."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from prosody_core.analysis.acoustics import load_speech_model
from prosody_core.analysis.analyse import analyse
from prosody_core.analysis.types import Analysis
from prosody_core.audio.decode import decode
from prosody_core.errors import UnscorableError
from prosody_core.features.extract import extract_features
from prosody_core.model.model import Model, default_model
from prosody_core.model.scoring import score_features
from prosody_core.result import Measurement, Result

if TYPE_CHECKING:
    from prosody_core.detectors.classifiers import Detectors


def warm_up() -> None:
    """Load the speech model now, fetching it if need be, so that the first recording does not wait."""
    load_speech_model()


def measure(
    source: bytes | Path, *, transcript: str | None = None, detectors: "Detectors | None" = None
) -> Measurement:
    """Bad audio gives a `refusal`; any exception is a fault of ours.

    Praat runs in the calling process. `prosody_core.batch` gives it a time limit.
    """
    try:
        recording = decode(source)
    except UnscorableError as error:
        return Measurement(refusal=error.reason)
    return measure_analysis(analyse(recording, transcript=transcript, detectors=detectors))


def measure_analysis(analysis: Analysis) -> Measurement:
    return Measurement(analysis, extract_features(analysis) if analysis.words else None, analysis.refusal)


def score(measurement: Measurement, model: Model | None = None) -> Result:
    if measurement.refusal is not None:
        return Result(measurement, measurement.refusal)
    assert measurement.features is not None, "an analysis without words is always refused"
    return Result(measurement, score_features(measurement.features, model or default_model()))


def score_file(
    path: str | PathLike[str],
    *,
    transcript: str | None = None,
    model: Model | None = None,
    detectors: "Detectors | None" = None,
) -> Result:
    """Score one recording. `transcript` is what was said, if that is known."""
    return score(measure(Path(path), transcript=transcript, detectors=detectors), model)
