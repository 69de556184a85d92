"""A trained classifier as plain data, and how it is applied. Needs NumPy only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import numpy as np

from prosody_core import codec
from prosody_core.errors import IncompatibleFeaturesError, InputError
from prosody_core.states import ANALYSES, MAX_CONTEXT_TURNS, OPEN_TASKS
from prosody_core.versions import FEATURES_VERSION, OLDEST_MODEL_FEATURES_VERSION

Kind = Literal["label", "labels", "ratings"]
"""Each clip has one label, any number of labels, or a number on each of several scales."""

MIN_BASELINE_UTTERANCES = 8
MAX_BYTES = 50_000_000
MARK_WEIGHT = 2.0
"""Gives a mark that half the clips have the same spread as a standardised measure."""

_INNER_STATES = re.compile(
    r"(?<![a-z])(un|in)?(emotion|affect|anger|angry|annoy|anxi|arous|bored|calm|certain|confiden|confus|contempt|"
    r"disgust|doubt|excite|fear|afraid|frustrat|happ|hesita|joy|nervous|sad|stress|sure|surpris|valence)"
)
_PRIOR_VARIANCE = 1.0
_OUTLIER_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class Cues:
    """What is known of one utterance."""

    measures: dict[str, float]
    marks: frozenset[str]
    """Things that are present or absent, each after the name of its feature set: `lexical:cats`."""
    encoder: np.ndarray


def stack_numbers(cues: Sequence[Cues], measures: Sequence[str], encoder_width: int) -> np.ndarray:
    numbers = np.full((len(cues), len(measures) + encoder_width), np.nan, np.float32)
    for row, one in zip(numbers, cues, strict=True):
        row[: len(measures)] = [one.measures.get(name, np.nan) for name in measures]
        if encoder_width and len(one.encoder):
            row[len(measures) :] = one.encoder
    return numbers


@dataclass(frozen=True, eq=False)
class Layout:
    """Turns cues into rows of numbers: the measures, the encoder's vector, then the marks."""

    measures: tuple[str, ...]
    encoder_width: int
    marks: tuple[str, ...]
    centre: np.ndarray
    scale: np.ndarray

    def standardised(self, cues: Sequence[Cues]) -> np.ndarray:
        """What could not be measured counts as average."""
        return np.nan_to_num((stack_numbers(cues, self.measures, self.encoder_width) - self.centre) / self.scale)

    def rows(self, cues: Sequence[Cues], baseline: Sequence[Cues] = ()) -> np.ndarray:
        """With a `baseline` of the speaker's utterances, the numbers are z-scores against it."""
        numbers = self.standardised(cues)
        if baseline:
            own = self.standardised(baseline)
            # A measure that never varied in the baseline must not make any later change look enormous.
            variance = own.var(axis=0) + _PRIOR_VARIANCE / len(own)
            numbers = (numbers - own.mean(axis=0)) / np.sqrt(variance)
        column = {mark: index for index, mark in enumerate(self.marks)}
        marks = np.zeros((len(cues), len(self.marks)), np.float32)
        for row, one in zip(marks, cues, strict=True):
            row[[column[mark] for mark in one.marks if mark in column]] = MARK_WEIGHT
        return np.hstack([numbers.clip(-_OUTLIER_DEVIATIONS, _OUTLIER_DEVIATIONS), marks])


@dataclass(frozen=True, eq=False)
class Member:
    """One member of an ensemble: linear in its own columns, or in their nearness to some training rows."""

    columns: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    landmarks: np.ndarray | None = None
    gamma: float = 0.0

    def score(self, rows: np.ndarray) -> np.ndarray:
        inputs = rows[:, self.columns]
        if self.landmarks is not None:
            squares = (inputs**2).sum(axis=1, keepdims=True) + (self.landmarks**2).sum(axis=1)
            inputs = np.exp(-self.gamma * (squares - 2 * inputs @ self.landmarks.T))
        return inputs @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Ensemble:
    kind: Kind
    layout: Layout
    members: tuple[Member, ...]
    context_turns: int
    lowest: np.ndarray
    highest: np.ndarray
    thresholds: np.ndarray
    """The score above which each label applies, where a clip may have several."""

    def score(self, rows: np.ndarray) -> np.ndarray:
        return np.mean([member.score(rows) for member in self.members], axis=0)

    def decide(self, row: np.ndarray, earlier: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """One turn's decision and scores, given the decisions on the `earlier` turns of its dialogue."""
        context = context_row(earlier, self.context_turns, self.lowest, self.highest)
        scores = self.score(np.concatenate([row, context])[None])[0]
        bounded = scores.clip(self.lowest, self.highest)
        if self.kind == "ratings":
            return bounded, bounded
        chosen = scores > self.thresholds if self.kind == "labels" else np.arange(len(scores)) == scores.argmax()
        return chosen.astype(float), bounded


def context_row(earlier: Sequence[np.ndarray], turns: int, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
    """The last few decisions, newest first; zeros before a dialogue's start."""
    row = np.zeros((turns, len(lowest)), np.float32)
    for back in range(min(turns, len(earlier))):
        row[back] = MARK_WEIGHT * (earlier[-1 - back] - lowest) / (highest - lowest)
    return row.ravel()


@dataclass(frozen=True, eq=False)
class Classifier:
    name: str
    task: str
    labels: tuple[str, ...]
    """The classes, or the names of the rating scales."""
    alone: Ensemble
    by_speaker: Ensemble | None = None
    """Fitted on speaker-normalised cues, so of use only beside a baseline of the speaker."""
    evaluation: dict[str, Any] = field(default_factory=dict)
    features_version: int = FEATURES_VERSION

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def restricted(self) -> bool:
        """Whether it may infer emotion or certainty."""
        return self.task not in OPEN_TASKS or any(_INNER_STATES.search(label.casefold()) for label in self.labels)

    def predict(self, turns: Sequence[Cues], baseline: Sequence[Cues] = ()) -> list[dict[str, Any]]:
        """The labels and scores of consecutive turns. `baseline` holds varied utterances by their speaker."""
        if not OLDEST_MODEL_FEATURES_VERSION <= self.features_version <= FEATURES_VERSION:
            raise IncompatibleFeaturesError(f"{self.name} was trained on other features than these; train it again.")
        if baseline and self.by_speaker is None:
            raise InputError(f"{self.name} was trained without normalising by speaker, so it cannot use a baseline.")
        if 0 < len(baseline) < MIN_BASELINE_UTTERANCES:
            raise InputError(f"A baseline needs {MIN_BASELINE_UTTERANCES} utterances; this has {len(baseline)}.")
        ensemble = self.by_speaker if baseline and self.by_speaker else self.alone
        decisions: list[np.ndarray] = []
        predictions = []
        for row in ensemble.layout.rows(turns, baseline):
            decision, scores = ensemble.decide(row, decisions)
            decisions.append(decision)
            chosen = [] if ensemble.kind == "ratings" else [self.labels[index] for index in np.flatnonzero(decision)]
            predictions.append({"labels": chosen, "scores": dict(zip(self.labels, scores.tolist(), strict=True))})
        return predictions

    def to_json(self) -> bytes:
        return codec.to_json(self)

    @classmethod
    def from_json(cls, data: bytes) -> Classifier:
        if len(data) > MAX_BYTES:
            raise InputError(f"A classifier file cannot be larger than {MAX_BYTES // 1_000_000} MB.")
        try:
            classifier = codec.from_json(data, cls)
            for ensemble in filter(None, (classifier.alone, classifier.by_speaker)):
                _check_shapes(ensemble, len(classifier.labels))
        except (msgspec.MsgspecError, ValueError, TypeError, IndexError, RecursionError) as error:
            raise InputError(f"This is not a classifier file from train_classifier ({error}).") from error
        return classifier


def check_name(name: str) -> None:
    if name in ANALYSES or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", name):
        raise InputError(
            f"A classifier cannot be called {name[:60]!r}: use up to 50 lower-case letters, digits, - and _, "
            f"and none of {', '.join(ANALYSES)}."
        )


def _check_shapes(ensemble: Ensemble, label_count: int) -> None:
    """Finds arrays that do not fit together when the file is opened, not in the middle of a job."""
    if not (ensemble.members and 0 <= ensemble.context_turns <= MAX_CONTEXT_TURNS):
        raise ValueError("it has no members, or too long a context")
    if len(ensemble.layout.measures) + ensemble.layout.encoder_width != len(ensemble.layout.centre):
        raise ValueError("its inputs do not match their scales")
    _, scores = ensemble.decide(ensemble.layout.rows([Cues({}, frozenset(), np.empty(0))])[0], [])
    if scores.shape != (label_count,) or not np.isfinite(scores).all():
        raise ValueError("its weights do not match its labels")
