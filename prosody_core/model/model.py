"""A scoring model: immutable, plain data, and a sum of terms that can each be shown."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from prosody_core import codec
from prosody_core.errors import IncompatibleFeaturesError, InputError, Notice
from prosody_core.features.metrics import METRICS
from prosody_core.features.types import Features
from prosody_core.model.scores import GENERAL_TERM, SUBSCORES, Contribution, Scale, Scores
from prosody_core.versions import FEATURES_VERSION, OLDEST_MODEL_FEATURES_VERSION

DEFAULT_MODEL_FILE = "default-model.json"
UNFAMILIAR = Notice("unfamiliar", "This recording is unlike anything that the model was fitted on.")

_CLEAN_SNR_DB = 30
_HALF_RELIABLE_SECONDS = 2.0
_ALWAYS_RELIABLE = frozenset(name for name, metric in METRICS.items() if metric.family == "pronunciation")
"""These come from networks that were fitted on single sentences, and already allow for how little one says."""


def reliability(features: Features, metric: str) -> float:
    """How far the named metrics are believed. On one sentence they say as much of the sentence as of the speaker."""
    if metric in _ALWAYS_RELIABLE:
        return 1.0
    return features.speech_seconds / (features.speech_seconds + _HALF_RELIABLE_SECONDS)


@dataclass(frozen=True)
class Curve:
    """The points that a metric adds: straight between the knots, level beyond them, 0 when typical.

    A response gets the share of them that its `reliability` says.
    """

    metric: str
    knots: tuple[float, ...]
    points: tuple[float, ...]

    def apply(self, features: Features) -> float | None:
        value = features.metrics.get(self.metric)
        return (
            None
            if value is None
            else float(np.interp(value, self.knots, self.points)) * reliability(features, self.metric)
        )


@dataclass(frozen=True, eq=False)
class GeneralTerm:
    """The points that `Features.vector` adds."""

    weights: np.ndarray
    offset: float

    def apply(self, vector: np.ndarray) -> float:
        return float(vector @ self.weights) + self.offset


@dataclass(frozen=True)
class Subscore:
    typical: float
    curves: tuple[Curve, ...]
    general: GeneralTerm | None = None


@dataclass(frozen=True)
class Delivery:
    typical: float
    weights: dict[str, float]
    """For each subscore's distance from its own `typical`."""
    general: GeneralTerm


@dataclass(frozen=True)
class Uncertainty:
    """The squared half-width of the 90% interval is a weighted sum of `causes`."""

    weights: tuple[float, ...]

    @staticmethod
    def causes(features: Features, score: float, scale: Scale) -> tuple[float, ...]:
        """Being a rating at all, little speech, noise, and a low score: raters and model agree less on those."""
        noise = 0.0 if features.snr_db is None else max(0.0, 1 - features.snr_db / _CLEAN_SNR_DB)
        shortfall = (scale.high - score) / (scale.high - scale.low)
        return 1.0, 1 / max(features.speech_seconds, 0.5), noise, shortfall**2

    def half_width(self, features: Features, score: float, scale: Scale) -> float:
        return float(np.sqrt(np.dot(self.weights, self.causes(features, score, scale))))


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Where the training vectors lay."""

    centre: np.ndarray
    spread: np.ndarray
    limit: float

    def distance(self, vector: np.ndarray) -> float:
        return float(np.linalg.norm((vector - self.centre) / self.spread) / np.sqrt(len(vector)))


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    scale: Scale
    subscores: dict[str, Subscore]
    delivery: Delivery
    uncertainty: Uncertainty
    familiarity: Familiarity
    training: dict[str, Any] = field(default_factory=dict)
    evaluation: dict[str, Any] = field(default_factory=dict)
    features_version: int = FEATURES_VERSION

    def reads(self, version: int = FEATURES_VERSION) -> bool:
        """Whether features of this version hold all that the model was fitted on."""
        is_extension = OLDEST_MODEL_FEATURES_VERSION <= self.features_version < version <= FEATURES_VERSION
        return version == self.features_version or is_extension

    def apply(self, features: Features) -> Scores:
        if not self.reads(features.version) or features.vector.shape != self.delivery.general.weights.shape:
            raise IncompatibleFeaturesError(f"The model {self.name} was fitted on features of another version.")
        vector = features.vector.astype(np.float64)
        values: dict[str, float | None] = dict.fromkeys(SUBSCORES)  # A model need not have them all.
        terms: dict[str, dict[str, float]] = {"delivery": {}}
        for name, subscore in self.subscores.items():
            terms[name] = {
                curve.metric: points for curve in subscore.curves if (points := curve.apply(features)) is not None
            }
            if subscore.general is not None:
                terms[name][GENERAL_TERM] = subscore.general.apply(vector)
            if terms[name]:
                values[name] = value = self._on_scale(subscore.typical + sum(terms[name].values()))
                terms["delivery"][name] = self.delivery.weights[name] * (value - subscore.typical)
        terms["delivery"][GENERAL_TERM] = self.delivery.general.apply(vector)
        delivery = self._on_scale(self.delivery.typical + sum(terms["delivery"].values()))

        strangeness = max(1.0, self.familiarity.distance(vector) / self.familiarity.limit)
        reach = self.uncertainty.half_width(features, delivery, self.scale) * strangeness
        return Scores(
            self.name,
            {"delivery": delivery, **values},
            self.scale.level(delivery),
            (self._on_scale(delivery - reach), self._on_scale(delivery + reach)),
            {name: _explain(own) for name, own in terms.items()},
            flags=(UNFAMILIAR,) if strangeness > 1 else (),
            completeness=features.completeness,
            floor=self.scale.low,
            ceiling=self.scale.high,
        )

    def _on_scale(self, value: float) -> float:
        return round(float(min(max(value, self.scale.low), self.scale.high)), 2)

    def to_json(self) -> bytes:
        return codec.to_json(self)

    @classmethod
    def from_json(cls, data: bytes | str) -> Model:
        try:
            return codec.from_json(data, cls)
        except msgspec.MsgspecError as error:
            raise InputError(f"This is not a scoring model: {error}.") from error


@cache
def default_model() -> Model:
    return Model.from_json((files("prosody_core") / "data" / DEFAULT_MODEL_FILE).read_bytes())


def _explain(terms: dict[str, float]) -> tuple[Contribution, ...]:
    ordered = sorted(terms.items(), key=lambda term: -abs(term[1]))
    return tuple(Contribution(name, round(points, 2)) for name, points in ordered if abs(points) >= 0.005)
