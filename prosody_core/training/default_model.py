"""Fitting the default model to the ratings, the rubric and the contrasts."""

from collections.abc import Callable, Sequence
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
from prosody_core.training.contrasts import ANCHORS, CONTRASTS, Contrast
from prosody_core.training.corpus import Ratings
from prosody_core.training.examples import Example, median_ratings
from prosody_core.training.ramps import Ramps
from prosody_core.training.rubric import RUBRICS
from prosody_core.training.uncertainty import fit_uncertainty

NAME = "default-2"
RATED_SCORES = ("fluency", "delivery", "pronunciation")
"""The others follow the delivery rating, which covers intonation and rhythm together."""

_WITH_GENERAL_TERM = ("fluency", "pronunciation")
_VECTOR_PENALTY = 30_000.0
_CONFIDENCE_EMPHASIS = 16.0
_STIFFNESS = 20.0
_DELIVERY_WEIGHTS = np.array([0.5, 0.2, 0.2, 0.25])
_DELIVERY_STIFFNESS = 300.0
_SPEAKER_WEIGHT = 9.0
"""Of the row for each speaker's mean. Without it, the mean of a speaker's short answers lies too near the average."""
_FAMILIAR_SHARE = 0.995

Columns = Callable[[Sequence[Features]], np.ndarray]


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
    vectors = np.array([each.vector for each in rated], dtype=np.float32)
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0) + np.float32(1e-3)
    scale = 1 / spread
    scale[-CONFIDENCE_ENTRIES:] *= _CONFIDENCE_EMPHASIS
    scale[-SUPPLIED_ENTRIES:] = 0  # Or sending the recogniser's own words as the transcript would pay.

    def standardised(features: Sequence[Features]) -> np.ndarray:
        return np.asarray((np.array([each.vector for each in features]) - centre) * scale, np.float32)

    def general_term(weights: np.ndarray) -> GeneralTerm:
        return GeneralTerm((weights * scale).astype(np.float32), -float((weights * scale) @ centre))

    def fit(name: str, named: Columns, expected: np.ndarray, stiffness: float) -> tuple[float, np.ndarray, np.ndarray]:
        rows = _Rows(examples, ratings, name)
        general = rows.of(standardised, terms="general") if name in (*_WITH_GENERAL_TERM, "delivery") else None
        weights, vector_weights = fit_terms(
            rows.of(named, terms="named"),
            general,
            rows.targets,
            expected=expected,
            stiffness=stiffness,
            vector_penalty=_VECTOR_PENALTY,
        )
        return rows.typical - float(named(rated).mean(axis=0) @ weights), weights, vector_weights

    subscores = {}
    for name in SUBSCORES:
        ramps = Ramps(RUBRICS[name], rated)
        typical, weights, general = fit(name, ramps.columns, ramps.expected, _STIFFNESS)
        subscores[name] = Subscore(typical, ramps.curves(weights), general_term(general) if len(general) else None)

    familiarity = Familiarity(centre, spread, limit=np.inf)
    unweighed = Delivery(0.0, dict.fromkeys(SUBSCORES, 0.0), general_term(0 * centre))
    model = Model(NAME, DEFAULT_SCALE, subscores, unweighed, Uncertainty((0, 0, 0, 0)), familiarity)

    def subscore_columns(features: Sequence[Features]) -> np.ndarray:
        values = np.array([[*map(model.apply(each).values.get, SUBSCORES)] for each in features], dtype=float)
        return np.nan_to_num(values - [subscores[name].typical for name in SUBSCORES])

    typical, weights, general = fit("delivery", subscore_columns, _DELIVERY_WEIGHTS, _DELIVERY_STIFFNESS)
    distances = [familiarity.distance(example.features.vector) for example in examples]
    return replace(
        model,
        delivery=Delivery(typical, dict(zip(SUBSCORES, weights.round(4).tolist(), strict=True)), general_term(general)),
        familiarity=replace(familiarity, limit=float(np.quantile(distances, _FAMILIAR_SHARE))),
    )


class _Rows:
    """The rows of one score's regression: the rated clips, each speaker's mean, the natives, then the contrasts."""

    _RATED_WEIGHT = np.sqrt(0.5)  # Each clip is there twice: without its text, and with it.

    def __init__(self, examples: Sequence[Example], ratings: Ratings, score: str) -> None:
        self._rated = [example for example in examples if example.kind in ("rated", "transcribed")]
        anchor = ANCHORS.get(score)
        self._natives = [example.features for example in examples if anchor and example.kind == "native"]
        self._native_weight = anchor.weight if anchor else 0.0
        self._altered = [
            (example, each) for each in CONTRASTS[score] for example in examples if example.kind == each.kind
        ]
        speakers = np.unique([example.speaker for example in self._rated], return_inverse=True)[1]
        members = np.arange(speakers.max() + 1)[:, None] == speakers
        self._by_speaker = (
            _SPEAKER_WEIGHT * (score in RATED_SCORES) * members / members.sum(axis=1, keepdims=True)
        ).astype(np.float32)
        self.typical, targets = _targets(self._rated, ratings, score if score in RATED_SCORES else "delivery")
        self.targets = np.r_[
            self._RATED_WEIGHT * targets,
            self._by_speaker @ targets,
            [anchor.weight * (anchor.score - self.typical)] * len(self._natives) if anchor else [],
            [_weight(*pair) * pair[1].points for pair in self._altered],
        ]

    def of(self, columns: Columns, *, terms: str) -> np.ndarray:
        rated = columns([example.features for example in self._rated])
        centre = rated.mean(axis=0)
        rows = [self._RATED_WEIGHT * (rated - centre), self._by_speaker @ (rated - centre)]
        if self._natives:
            rows.append(self._native_weight * (columns(self._natives) - centre))
        compared = columns([each for example, _ in self._altered for each in (example.features, *example.originals)])
        first = 0
        for example, contrast in self._altered:
            stop = first + 1 + len(example.originals)
            original = np.average(
                compared[first + 1 : stop], axis=0, weights=[each.speech_seconds for each in example.originals]
            )
            rows.append((compared[first] - original) * _weight(example, contrast) * (contrast.terms in ("all", terms)))
            first = stop
        return np.vstack(rows, dtype=np.float32)


def _weight(example: Example, contrast: Contrast) -> float:
    """A copy of several clips counts as several. `joined` compares unlike things, and stays one row."""
    return float(contrast.weight * (1 if contrast.kind == "joined" else np.sqrt(max(len(example.clips), 1))))


def _targets(rated: Sequence[Example], ratings: Ratings, name: str) -> tuple[float, np.ndarray]:
    """The typical median, and each distance from it. Blending in the raters' mean takes out some rounding."""
    medians = blend = median_ratings(rated, name)
    column = RATED_SCORES.index(name)
    panels = [np.array(ratings[example.clips[0].path]) for example in rated]
    if all(panel.shape[1] > column for panel in panels):
        blend = (medians + [panel[:, column].mean() for panel in panels]) / 2
    return round(float(medians.mean()), 3), (blend - blend.mean()) * medians.std() / blend.std()
