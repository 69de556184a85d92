"""Fits `Detectors` on recordings with ToBI TextGrids, and measures them on held-out speakers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

from prosody_core.analysis.types import Analysis
from prosody_core.batch import find_recordings
from prosody_core.detectors.classifiers import STRESSED, UNSTRESSED, Detectors
from prosody_core.detectors.context import NO_TONE, TONES, describe_history, describe_syllables, ends_word
from prosody_core.errors import InputError, ProsodyError
from prosody_core.fitting.tobi import read_annotation, transfer_labels
from prosody_core.pipeline import analyse
from prosody_core.trees import Forest

FOLDS = 5
BOUNDARY = "any tone"

_FOREST = {"n_estimators": 60, "min_samples_leaf": 2, "max_features": 0.15, "max_leaf_nodes": 1000}


@dataclass(frozen=True, eq=False)
class Example:
    """One recording's syllables, with their true labels."""

    rows: np.ndarray
    word_ends: np.ndarray
    stresses: list[bool]
    tones: list[str]

    @classmethod
    def of(cls, labelled: Analysis) -> Example:
        syllables = labelled.syllables
        return cls(
            describe_syllables(labelled),
            ends_word(syllables),
            [syllable.stressed for syllable in syllables],
            [syllable.tone or NO_TONE for syllable in syllables],
        )


def find_annotated(folder: Path) -> dict[Path, Path | None]:
    """Each TextGrid below a folder, with the recording of the same name beside it, if there is one."""
    recordings = {str(path.with_suffix("")).lower(): path for path in find_recordings([folder])}
    grids = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".textgrid")
    return {grid: recordings.get(str(grid.with_suffix("")).lower()) for grid in grids}


def load_example(files: tuple[Path, Path | None]) -> Example | str:
    """From a TextGrid and its recording, or a sentence saying why not. Runs Praat, so belongs in a worker."""
    grid, audio = files
    if audio is None:
        return "There is no recording of the same name beside it."
    try:
        annotation = read_annotation(grid)
        return Example.of(transfer_labels(annotation, analyse(audio, transcript=annotation.transcript).analysis))
    except ProsodyError as error:
        return str(error)


def fit_detectors(by_path: Mapping[Path, Example], *, jobs: int = 1) -> Detectors:
    """Fitted on all the examples, with a cross-validated `evaluation`.

    Each folder is taken for a speaker and kept in one fold. With only one folder, recordings are held out instead.
    """
    examples = list(by_path.values())
    by_folder = len({path.parent for path in by_path}) > 1
    speakers = [str(path.parent if by_folder else path) for path in by_path]
    folds = min(FOLDS, len(set(speakers)))
    if folds < 2:
        raise InputError("At least two usable recordings are needed, so that one can be held out.")
    true_stresses, true_tones, stresses, tones = [], [], [], []
    for fitting, held_out in GroupKFold(folds).split(speakers, groups=speakers):
        detectors = _fit([examples[index] for index in fitting], jobs)
        for example in (examples[index] for index in held_out):
            found_stresses, found_tones = detectors.label(example.rows, example.word_ends)
            stresses += found_stresses
            tones += found_tones
            true_stresses += example.stresses
            true_tones += example.tones
    stress, tone = np.array([true_stresses, stresses]), np.array([true_tones, tones])
    by_label = {
        STRESSED: stress,
        UNSTRESSED: ~stress,
        BOUNDARY: tone != NO_TONE,
        **{label: tone == label for label in (*TONES, NO_TONE)},
    }
    evaluation = {
        "recordings": len(examples),
        "syllables": len(stresses),
        "folds": folds,
        "held_out": "folders" if by_folder else "recordings",
        "labels": {label: _agreement(*pair) for label, pair in by_label.items()},
    }
    return replace(_fit(examples, jobs), evaluation=evaluation)


def _fit(examples: Sequence[Example], jobs: int) -> Detectors:
    def forest(inputs: np.ndarray, labels: np.ndarray) -> Forest:
        classifier = RandomForestClassifier(**_FOREST, random_state=0, n_jobs=jobs)
        return Forest.from_sklearn(classifier.fit(inputs, labels))

    inputs = np.concatenate([np.column_stack((example.rows, _histories(example))) for example in examples])
    stresses = np.concatenate([example.stresses for example in examples])
    tones = np.concatenate([example.tones for example in examples])
    word_ends = np.concatenate([example.word_ends for example in examples])
    if stresses.all() or not stresses.any() or (tones == NO_TONE).all():
        raise InputError("Stressed and unstressed syllables and boundary tones are all needed, from several speakers.")
    return Detectors(
        forest(inputs, np.where(stresses, STRESSED, UNSTRESSED)), forest(inputs[word_ends], tones[word_ends])
    )


def _histories(example: Example) -> list[np.ndarray]:
    return [describe_history(example.stresses[:count], example.tones[:count]) for count in range(len(example.rows))]


def _agreement(true: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    hits, true_count, found_count = int((true & found).sum()), int(true.sum()), int(found.sum())
    return {
        "count": true_count,
        "precision": hits / found_count if found_count else None,
        "recall": hits / true_count if true_count else None,
        "f": 2 * hits / (true_count + found_count) if true_count + found_count else None,
    }
