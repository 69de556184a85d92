"""Files on disk to finished results, on every core."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from prosody_core.analysis.textgrid import to_textgrid
from prosody_core.batch import TIME_LIMIT_SECONDS, Failure, map_in_workers
from prosody_core.detectors.classifiers import load_detectors
from prosody_core.errors import InputError
from prosody_core.model.model import Model, default_model
from prosody_core.pipeline import measure, score, warm_up
from prosody_core.result import Measurement, Result
from prosody_core.task import FREE_TASK, Task


@dataclass(frozen=True)
class FileJob:
    path: Path
    transcript: str | None = None
    textgrid: Path | None = None
    """Where to write the analysis, if anywhere."""
    task: Task = FREE_TASK


def score_files(
    files: Sequence[FileJob],
    *,
    model: Path | None = None,
    detectors: Path | None = None,
    jobs: int | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Generator[dict[str, Any]]:
    """Each file's `Result.to_dict()` with its `file`, in order. A fault of ours gives the status `failed`."""
    results = map_in_workers(
        partial(_score, model, detectors),
        files,
        jobs=jobs,
        seconds=seconds,
        prepare=partial(_prepare, model, detectors),
    )
    with closing(results):
        for job, result in zip(files, results, strict=True):
            yield {"file": str(job.path), **(_failed(result) if isinstance(result, Failure) else result)}


def _failed(failure: Failure) -> dict[str, Any]:
    return Result(Measurement(), failure).to_dict() | {"status": "failed"}


def _prepare(model: Path | None, detectors: Path | None) -> None:
    _load_model(model)
    load_detectors(detectors)
    warm_up()


@cache
def _load_model(path: Path | None) -> Model:
    model = Model.from_json(path.read_bytes()) if path else default_model()
    if not model.reads():
        raise InputError(f"{path} was fitted on another version of the analysis. Fit it again with `train`.")
    return model


def _score(model: Path | None, detectors: Path | None, job: FileJob) -> dict[str, Any]:
    measurement = measure(job.path, transcript=job.transcript, task=job.task, detectors=load_detectors(detectors))
    result = score(measurement, _load_model(model))
    if job.textgrid and result.measurement.analysis:
        job.textgrid.write_text(to_textgrid(result.measurement.analysis), encoding="utf-8")
    return result.to_dict()
