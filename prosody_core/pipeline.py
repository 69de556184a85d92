"""The one path from bytes to scores, which every interface takes.

The codecs, Praat and the speech model are imported only when a recording arrives. A process that hands out work, or
scores stored features, never loads them.
"""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from prosody_core.analysis.types import FreshAnalysis
from prosody_core.audio.recording import Recording
from prosody_core.detectors.classifiers import Detectors
from prosody_core.errors import Notice, UnscorableError
from prosody_core.model.model import Model, default_model
from prosody_core.model.scoring import score_features
from prosody_core.result import Measurement, Result
from prosody_core.task import FREE_TASK, Task

Source = bytes | Path | Recording


def warm_up() -> None:
    """Load the speech model now, fetching it if need be, so that the first recording does not wait."""
    from prosody_core.analysis.recognition import load_speech_model

    load_speech_model()


def analyse(
    source: Source,
    *,
    transcript: str | None = None,
    task: Task | None = None,
    detectors: Detectors | None = None,
    on_decoded: Callable[[Recording], object] | None = None,
) -> FreshAnalysis:
    """Raises `UnscorableError` for audio that cannot be decoded. Sound that is no answer gets a `refusal`.

    With a `task`, only the test-taker's answer to it is analysed. With none, all of the speech is.
    Praat runs in the calling process. `prosody_core.batch` gives it a time limit.
    """
    from prosody_core.analysis.answer import measure_answer
    from prosody_core.analysis.assembly import analyse_acoustics
    from prosody_core.audio.decode import decode

    recording = source if isinstance(source, Recording) else decode(source)
    if on_decoded:
        on_decoded(recording)
    acoustics = measure_answer(recording, task)
    analysis = analyse_acoustics(acoustics, transcript=transcript, task=task or FREE_TASK)
    return FreshAnalysis(detectors.apply(analysis) if detectors else analysis, recording, acoustics.frames)


def measure(
    source: Source,
    *,
    transcript: str | None = None,
    task: Task = FREE_TASK,
    detectors: Detectors | None = None,
    on_decoded: Callable[[Recording], object] | None = None,
    describe_states: Callable[[FreshAnalysis], dict[str, Any]] | None = None,
) -> Measurement:
    """All that is stored of a recording. Bad audio gives a `refusal`; any exception is a fault of ours."""
    try:
        fresh = analyse(source, transcript=transcript, task=task, detectors=detectors, on_decoded=on_decoded)
    except UnscorableError as error:
        return Measurement(refusal=error.reason)
    return replace(Measurement.of(fresh.analysis), states=describe_states(fresh) if describe_states else None)


def score(measurement: Measurement, model: Model | None = None, *, min_speech_seconds: float | None = None) -> Result:
    features = measurement.features_or_refusal
    if isinstance(features, Notice):
        return Result(measurement, features)
    return Result(
        measurement, score_features(features, model or default_model(), min_speech_seconds=min_speech_seconds)
    )


def score_file(
    path: str | PathLike[str],
    *,
    transcript: str | None = None,
    prompt: str | None = None,
    passage: str | None = None,
    expected_seconds: float | None = None,
    answer_starts_at: float | None = None,
    model: Model | None = None,
    detectors: Detectors | None = None,
) -> Result:
    """Score one recording. `transcript` is what was said, if that is known. `Task` describes the next four."""
    task = Task(prompt, passage, expected_seconds, answer_starts_at)
    return score(measure(Path(path), transcript=transcript, task=task, detectors=detectors), model)
