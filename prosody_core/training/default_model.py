"""Fitting the default model to the ratings, the rubric and the contrasts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from prosody_core.analysis.pronunciation.network import FOLDS, fold_of
from prosody_core.evaluation.statistics import pearson, root_mean_squared_error
from prosody_core.features.extract import CONFIDENCE_ENTRIES, SUPPLIED_ENTRIES
from prosody_core.features.types import Features
from prosody_core.fitting.regression import fit_terms
from prosody_core.model.model import Delivery, Familiarity, GeneralTerm, Model, Subscore, Uncertainty
from prosody_core.model.scores import DEFAULT_SCALE, SUBSCORES
from prosody_core.training.corpus import Ratings
from prosody_core.training.examples import Example, median_ratings
from prosody_core.training.ramps import Ramps
from prosody_core.training.rows import RATED_SCORES, Columns, Rows
from prosody_core.training.rubric import RUBRICS
from prosody_core.training.uncertainty import fit_uncertainty

NAME = "default-2"

_FRAME_PENALTIES = {"fluency": 45_000.0, "pronunciation": 400_000.0, "delivery": 90_000.0}
"""For the scores that have a general term. The pronunciation networks have already used most of what frames say."""
_CONFIDENCE_PENALTY = 120.0
_STIFFNESS = {"fluency": 20.0, "intonation": 60.0, "rhythm": 120.0, "pronunciation": 20.0, "delivery": 300.0}
"""How firmly each keeps to its expected weights. Intonation and rhythm have no ratings of their own to move them."""
_DELIVERY_WEIGHTS = np.array([0.5, 0.2, 0.2, 0.25])
_FAMILIAR_SHARE = 0.995


def fit_default_model(examples: Sequence[Example], ratings: Ratings) -> Model:
    """The interval and the evaluation come from models that did not see the speaker."""
    scores = cross_validate(examples, ratings)
    learners = np.array([bool(example.clips) for example in examples])
    rated = np.array([example.kind == "rated" for example in examples])
    evaluation: dict[str, object] = {"method": f"{FOLDS}-fold cross-validation on train, with speakers held out"}
    for name in RATED_SCORES:
        pair = median_ratings(list(compress(examples, rated)), name), scores[name][rated]
        evaluation[name] = {"r": pearson(*pair), "rmse": root_mean_squared_error(*pair)}
    training = {
        "source": "speechocean762, split train, with native readers from LibriSpeech",
        "credit": "Zhang et al., Interspeech 2021, and Panayotov et al., ICASSP 2015; both CC BY 4.0",
        "responses": int(rated.sum()),
        "speakers": len({example.speaker for example in compress(examples, rated)}),
        "altered_copies": sum(example.kind not in ("rated", "transcribed", "native") for example in examples),
    }
    uncertainty = fit_uncertainty(list(compress(examples, learners)), scores["delivery"][learners], ratings)
    return replace(fit_scores(examples, ratings), uncertainty=uncertainty, training=training, evaluation=evaluation)


def cross_validate(examples: Sequence[Example], ratings: Ratings) -> dict[str, np.ndarray]:
    models = [
        fit_scores([each for each in examples if fold_of(each.speaker) != fold], ratings) for fold in range(FOLDS)
    ]
    values = [models[fold_of(example.speaker)].apply(example.features).values for example in examples]
    return {name: np.array([each[name] for each in values], dtype=float) for name in values[0]}


def fit_scores(examples: Sequence[Example], ratings: Ratings) -> Model:
    rated = [example.features for example in examples if example.kind in ("rated", "transcribed")]
    vectors = _vectors(rated)
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0) + np.float32(1e-3)

    def general_term(weights: np.ndarray) -> GeneralTerm:
        return GeneralTerm(weights.astype(np.float32), -float(weights @ centre))

    def fit(name: str, named: Columns, expected: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        rows = Rows(examples, ratings, name)
        scale = _vector_scale(spread, _FRAME_PENALTIES[name]) if name in _FRAME_PENALTIES else np.empty(0)
        general = rows.of(_vectors, terms="general") * scale if len(scale) else None
        weights, vector_weights = fit_terms(
            rows.of(named, terms="named"), general, rows.targets, expected=expected, stiffness=_STIFFNESS[name]
        )
        return rows.typical - float(named(rated).mean(axis=0) @ weights), weights, vector_weights * scale

    subscores = {}
    for name in SUBSCORES:
        ramps = Ramps(RUBRICS[name], rated)
        typical, weights, general = fit(name, ramps.columns, ramps.expected)
        subscores[name] = Subscore(typical, ramps.curves(weights), general_term(general) if len(general) else None)

    familiarity = Familiarity(centre, spread, limit=np.inf)
    unweighed = Delivery(0.0, dict.fromkeys(SUBSCORES, 0.0), general_term(0 * centre))
    model = Model(NAME, DEFAULT_SCALE, subscores, unweighed, Uncertainty((0, 0, 0, 0)), familiarity)

    def subscore_columns(features: Sequence[Features]) -> np.ndarray:
        values = np.array([[*map(model.apply(each).values.get, SUBSCORES)] for each in features], dtype=float)
        return np.nan_to_num(values - [subscores[name].typical for name in SUBSCORES])

    typical, weights, general = fit("delivery", subscore_columns, _DELIVERY_WEIGHTS)
    distances = [familiarity.distance(example.features.vector) for example in examples]
    return replace(
        model,
        delivery=Delivery(typical, dict(zip(SUBSCORES, weights.round(4).tolist(), strict=True)), general_term(general)),
        familiarity=replace(familiarity, limit=float(np.quantile(distances, _FAMILIAR_SHARE))),
    )


def _vectors(features: Sequence[Features]) -> np.ndarray:
    return np.array([each.vector for each in features], np.float32)


def _vector_scale(spread: np.ndarray, frame_penalty: float) -> np.ndarray:
    """What to multiply each entry by, so that a ridge penalty of 1 gives it its own penalty."""
    penalties = np.full(len(spread), frame_penalty, np.float32)
    penalties[-CONFIDENCE_ENTRIES:] = _CONFIDENCE_PENALTY
    penalties[-SUPPLIED_ENTRIES:] = np.inf  # Or sending the recogniser's own words as the transcript would pay.
    return np.asarray(1 / (spread * np.sqrt(penalties)))
