"""Files on disk to finished results, on every core. Only the workers load the pipeline."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prosody_core.batch import TIME_LIMIT_SECONDS, Failure, map_in_workers, warm_up
from prosody_core.errors import InputError

if TYPE_CHECKING:
    from prosody_core.detectors.classifiers import Detectors
    from prosody_core.model.model import Model


@dataclass(frozen=True)
class FileJob:
    path: Path
    transcript: str | None = None
    textgrid: Path | None = None
    """Where to write the analysis, if anywhere."""


def score_files(
    files: Sequence[FileJob],
    *,
    model: Path | None = None,
    detectors: Path | None = None,
    jobs: int | None = None,
    seconds: float = TIME_LIMIT_SECONDS,
) -> Generator[dict[str, Any], None, None]:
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
    from prosody_core.result import Measurement, Result

    return Result(Measurement(), failure).to_dict() | {"status": "failed"}


def _prepare(model: Path | None, detectors: Path | None) -> None:
    _load(model, detectors)
    warm_up()


@cache
def _load(model: Path | None, detectors: Path | None) -> "tuple[Model, Detectors | None]":
    from prosody_core.detectors.classifiers import Detectors
    from prosody_core.model.model import Model, default_model
    from prosody_core.versions import FEATURES_VERSION

    chosen = Model.from_json(model.read_bytes()) if model else default_model()
    if chosen.features_version != FEATURES_VERSION:
        raise InputError(f"{model} was fitted on another version of the analysis. Fit it again with `train`.")
    return chosen, Detectors.from_json(detectors.read_bytes()) if detectors else None


def _score(model_path: Path | None, detectors_path: Path | None, job: FileJob) -> dict[str, Any]:
    from prosody_core import score_file

    model, detectors = _load(model_path, detectors_path)
    result = score_file(job.path, transcript=job.transcript, model=model, detectors=detectors)
    if job.textgrid and result.measurement.analysis:
        from prosody_core.analysis.textgrid import to_textgrid

        job.textgrid.write_text(to_textgrid(result.measurement.analysis), encoding="utf-8")
    return result.to_dict()
