"""Fitting the default model.

Besides the ratings, each score is fitted to contrasts: an altered copy less its original. A contrast of 0 teaches
the score to ignore a change. The other contrasts are model-labelled: their sizes are set here, and no rater gave them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from prosody_core.evaluation.statistics import pearson, root_mean_squared_error
from prosody_core.features.extract import CONFIDENCE_ENTRIES
from prosody_core.features.types import Features
from prosody_core.fitting.regression import fit_terms
from prosody_core.model.model import Delivery, Familiarity, GeneralTerm, Model, Subscore, Uncertainty
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.training.corpus import Ratings
from prosody_core.training.examples import Example, median_ratings
from prosody_core.training.material import Kind
from prosody_core.training.ramps import Ramps
from prosody_core.training.rubric import RUBRICS
from prosody_core.training.uncertainty import fit_uncertainty

NAME = "default-1"
FOLDS = 5

_VECTOR_PENALTY = 10_000.0
_CONFIDENCE_EMPHASIS = 10.0
_STIFFNESS = 20.0
_DELIVERY_WEIGHTS = np.array([0.55, 0.25, 0.3])
_DELIVERY_STIFFNESS = 300.0


@dataclass(frozen=True)
class Contrast:
    """By how many `points` some terms of a score should move when a recording is altered."""

    kind: Kind
    weight: float
    points: float = 0.0
    terms: Literal["all", "named", "general"] = "all"


_FOR_BOTH = (
    *(Contrast("channel", 1.5), Contrast("joined", 2.0, terms="general"), Contrast("raced", 0.8, -0.7)),
    *(Contrast("flattened", 1.0, terms="general"), Contrast("paused", 0.3, terms="general")),
)
CONTRASTS = {
    "fluency": (*_FOR_BOTH, Contrast("equalised", 1.5), Contrast("paused", 1.4, -2.0, terms="named")),
    "intonation": (Contrast("channel", 1.0), Contrast("flattened", 1.0, -3.5)),
    "rhythm": (Contrast("channel", 1.0), Contrast("paused", 2.0), Contrast("equalised", 4.0, -2.7)),
    "delivery": (*_FOR_BOTH, Contrast("equalised", 1.0, terms="general")),
}


def fit_default_model(examples: Sequence[Example], ratings: Ratings) -> Model:
    """The interval and the evaluation come from models that did not see the speaker."""
    scores = cross_validate(examples, ratings)
    rated = np.array([example.kind == "rated" for example in examples])
    evaluation: dict[str, object] = {"method": f"{FOLDS}-fold cross-validation on train, with speakers held out"}
    for name in ("fluency", "delivery"):
        pair = median_ratings(examples, name)[rated], scores[name][rated]
        evaluation[name] = {"r": pearson(*pair), "rmse": root_mean_squared_error(*pair)}
    training = {
        "source": "speechocean762, split train",
        "credit": "Zhang et al., Interspeech 2021; CC BY 4.0",
        "responses": int(rated.sum()),
        "speakers": len({example.clips[0].speaker for example in examples}),
        "altered_copies": sum(example.kind not in ("rated", "transcribed") for example in examples),
    }
    uncertainty = fit_uncertainty(examples, scores["delivery"], ratings)
    return replace(fit_scores(examples, ratings), uncertainty=uncertainty, training=training, evaluation=evaluation)


def cross_validate(examples: Sequence[Example], ratings: Ratings) -> dict[str, np.ndarray]:
    folds = np.unique([example.clips[0].speaker for example in examples], return_inverse=True)[1] % FOLDS
    models = [
        fit_scores([example for example, own in zip(examples, folds, strict=True) if own != fold], ratings)
        for fold in range(FOLDS)
    ]
    values = [models[fold].apply(example.features).values for example, fold in zip(examples, folds, strict=True)]
    return {name: np.array([each[name] for each in values], dtype=float) for name in values[0]}


def fit_scores(examples: Sequence[Example], ratings: Ratings) -> Model:
    rated = [example for example in examples if example.kind in ("rated", "transcribed")]
    vectors = np.array([example.features.vector for example in rated], dtype=np.float32)
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0) + np.float32(1e-3)
    scale = np.r_[np.ones(len(centre) - CONFIDENCE_ENTRIES), np.full(CONFIDENCE_ENTRIES, _CONFIDENCE_EMPHASIS)] / spread

    def standardised(features: Sequence[Features]) -> np.ndarray:
        return np.asarray((np.array([each.vector for each in features]) - centre) * scale, np.float32)

    def general_term(weights: np.ndarray) -> GeneralTerm:
        return GeneralTerm((weights * scale).astype(np.float32), -float((weights * scale) @ centre))

    subscores = {}
    for name in RUBRICS:
        ramps = Ramps(RUBRICS[name], [example.features for example in rated])
        typical, targets = _targets(rated, ratings, "fluency" if name == "fluency" else "delivery")
        rows = _Rows(rated, examples, CONTRASTS[name])
        weights, general = fit_terms(
            rows.of(ramps.columns, terms="named"),
            rows.of(standardised, terms="general") if name == "fluency" else None,
            rows.targets(targets),
            expected=ramps.expected,
            stiffness=_STIFFNESS,
            vector_penalty=_VECTOR_PENALTY,
        )
        typical -= float(ramps.columns([example.features for example in rated]).mean(axis=0) @ weights)
        subscores[name] = Subscore(typical, ramps.curves(weights), general_term(general) if len(general) else None)

    familiarity = Familiarity(centre, spread, limit=np.inf)
    typical, targets = _targets(rated, ratings, "delivery")
    unweighed = Delivery(typical, dict.fromkeys(subscores, 0.0), general_term(0 * centre))
    model = Model(NAME, DEFAULT_SCALE, subscores, unweighed, Uncertainty((0, 0, 0, 0)), familiarity)

    def subscore_columns(features: Sequence[Features]) -> np.ndarray:
        values = np.array([[*map(model.apply(each).values.get, subscores)] for each in features], dtype=float)
        return np.nan_to_num(values - [subscores[name].typical for name in subscores])

    rows = _Rows(rated, examples, CONTRASTS["delivery"])
    weights, general = fit_terms(
        rows.of(subscore_columns, terms="named"),
        rows.of(standardised, terms="general"),
        rows.targets(targets),
        expected=_DELIVERY_WEIGHTS,
        stiffness=_DELIVERY_STIFFNESS,
        vector_penalty=_VECTOR_PENALTY,
    )
    typical -= float(subscore_columns([example.features for example in rated]).mean(axis=0) @ weights)
    distances = [familiarity.distance(example.features.vector) for example in examples]
    return replace(
        model,
        delivery=Delivery(typical, dict(zip(subscores, weights.round(4).tolist(), strict=True)), general_term(general)),
        familiarity=replace(familiarity, limit=float(np.quantile(distances, 0.995))),
    )


class _Rows:
    """The rows of one score's regression: the rated examples, then the contrasts."""

    _RATED_WEIGHT = np.sqrt(0.5)  # Each clip is there twice: without its text, and with it.

    def __init__(self, rated: Sequence[Example], examples: Sequence[Example], contrasts: Sequence[Contrast]) -> None:
        self._rated = rated
        self._altered = [(example, each) for each in contrasts for example in examples if example.kind == each.kind]

    def of(self, columns: Callable[[Sequence[Features]], np.ndarray], *, terms: str) -> np.ndarray:
        rated = columns([example.features for example in self._rated])
        rows = [self._RATED_WEIGHT * (rated - rated.mean(axis=0))]
        for example, contrast in self._altered:
            own, *originals = columns([example.features, *example.originals])
            original = np.average(originals, axis=0, weights=[each.speech_seconds for each in example.originals])
            rows.append((own - original) * _weight(example, contrast) * (contrast.terms in ("all", terms)))
        return np.vstack(rows, dtype=np.float32)

    def targets(self, of_rated: np.ndarray) -> np.ndarray:
        return np.r_[self._RATED_WEIGHT * of_rated, [_weight(*pair) * pair[1].points for pair in self._altered]]


def _weight(example: Example, contrast: Contrast) -> float:
    """A copy of several clips counts as several. `joined` compares unlike things, and stays one row."""
    return float(contrast.weight * (1 if contrast.kind == "joined" else np.sqrt(len(example.clips))))


def _targets(rated: Sequence[Example], ratings: Ratings, name: str) -> tuple[float, np.ndarray]:
    """The typical median, and each distance from it. Blending in the raters' mean takes out some rounding."""
    medians = median_ratings(rated, name)
    means = np.array([np.mean(ratings[example.clips[0].path], axis=0)[int(name == "delivery")] for example in rated])
    blend = (medians + means) / 2
    return round(float(medians.mean()), 3), (blend - blend.mean()) * medians.std() / blend.std()
