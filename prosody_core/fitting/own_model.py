"""Fitting a model to a platform's own raters, on their own scale, starting from the default model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold

from prosody_core.errors import IncompatibleFeaturesError, InputError, Notice
from prosody_core.evaluation.evidence import OUTDATED, Evidence, Prediction, explain_outdated, gather_evidence
from prosody_core.evaluation.statistics import pearson
from prosody_core.features.types import Features
from prosody_core.fitting.channel_space import channel_space
from prosody_core.fitting.refit import FOLDS, Sample, refit
from prosody_core.model.model import Familiarity, Model, Uncertainty, default_model
from prosody_core.model.scores import SUBSCORES
from prosody_core.model.scoring import score_features
from prosody_core.ratings.rated import SCORES, Rated, RatingScale

FEWEST_RESPONSES = 20
FEWEST_SPEAKERS = FOLDS
RESPONSES_TO_LEARN = 100
SPEAKERS_TO_LEARN = 20
COVERAGE = 0.9

_FAMILIAR_SHARE = 0.99


def check_ratings(rated: Sequence[Rated], *, outdated: int = 0) -> None:
    """Raise `InputError` unless a model could be fitted to these ratings and validated."""
    usable = [people for people in rated if people.reference("delivery") is not None]
    speakers = len({people.speaker for people in usable})
    if len(usable) < FEWEST_RESPONSES or speakers < FEWEST_SPEAKERS:
        raise InputError(
            f"Training needs delivery ratings of {FEWEST_RESPONSES} scorable responses by {FEWEST_SPEAKERS} "
            f"test-takers. There are {len(usable)}, by {speakers}."
            + (f" {explain_outdated(outdated)}" if outdated else "")
        )
    if len({people.reference("delivery") for people in usable}) == 1:
        raise InputError("Every response has the same delivery rating, so there is nothing to fit.")


def fit_model(
    rated: Sequence[Rated],
    features: Sequence[Features | Notice],
    *,
    name: str,
    scale: RatingScale,
    source: str,
    base: Model | None = None,
    channels: np.ndarray | None = None,
) -> tuple[Model, Evidence]:
    """A model fitted to all the ratings, and the evidence from fitting it with each speaker left out.

    `features` has an entry for each of `rated`, a `Notice` if it has none. `source` names them.
    `channels` replaces the packaged `channel_space()`, for a base with other vectors. Raises `InputError`.
    """
    base = base or default_model()
    verdicts = [_base_verdict(each, base) for each in features]
    usable = {
        index: each
        for index, each in enumerate(features)
        if isinstance(each, Features)
        and not isinstance(verdicts[index], Notice)
        and rated[index].reference("delivery") is not None
    }
    people, measured = [rated[index] for index in usable], list(usable.values())
    check_ratings(people, outdated=verdicts.count(OUTDATED))
    ratings = {score: [each.reference(score) for each in people] for score in SCORES}
    sample = Sample.of(
        measured, [each.speaker for each in people], ratings, channel_space() if channels is None else channels
    )
    _check_direction(sample.ratings["delivery"], [verdicts[index] for index in usable], base)

    speakers = len(set(sample.speakers))
    learn = len(people) >= RESPONSES_TO_LEARN and speakers >= SPEAKERS_TO_LEARN
    start = replace(base, name=name, familiarity=_familiar_with(measured, base))
    held_out, stretch = _cross_validate(start, sample, measured, scale, learn)
    model = refit(start, sample, scale.to_model_scale(), learn=learn)

    predictions = dict(zip(usable, held_out, strict=True))
    listed = [index for index, verdict in enumerate(verdicts) if index in usable or isinstance(verdict, Notice)]
    method = "refitted" if learn else "recalibrated"
    lacking = [score for score in SUBSCORES if score not in base.subscores and any(ratings[score])]
    evidence = gather_evidence(
        [rated[index] for index in listed],
        [predictions.get(index, verdicts[index]) for index in listed],
        model=name,
        model_scale=model.scale,
        rating_scale=scale,
        method=f"{base.name}, {method} on {source}: {len(people):,} responses by {speakers:,} test-takers. "
        f"Each is scored here by a model fitted without its test-taker ({FOLDS}-fold cross-validation)."
        + "".join(f" {base.name} has no {score} subscore, so those ratings were not used." for score in lacking),
    )
    training = {"source": source, "base": base.name, "method": method, "responses": len(people), "speakers": speakers}
    evaluation = {
        score: {statistic: estimate.value for statistic, estimate in found.responses.statistics.items()}
        for score, found in evidence.scores.items()
    }
    uncertainty = Uncertainty(tuple(weight * stretch**2 for weight in base.uncertainty.weights))
    return replace(model, uncertainty=uncertainty, training=training, evaluation=evaluation), evidence


def _base_verdict(features: Features | Notice, base: Model) -> Prediction | Notice:
    try:
        verdict = features if isinstance(features, Notice) else score_features(features, base)
    except IncompatibleFeaturesError:
        return OUTDATED
    return verdict if isinstance(verdict, Notice) else Prediction(verdict.values)


def _check_direction(ratings: np.ndarray, verdicts: list, base: Model) -> None:
    r = pearson(ratings, np.array([verdict.values["delivery"] for verdict in verdicts]))
    if r is None or r <= 0:
        raise InputError(
            f"These ratings do not rise with the scores of {base.name} (r = {r or 0:.2f}). "
            "Check that a higher rating means a better answer, and that each belongs to its recording."
        )


def _familiar_with(features: Sequence[Features], base: Model) -> Familiarity:
    """Recordings like these are no longer strange."""
    distances = [base.familiarity.distance(each.vector.astype(float)) for each in features]
    return replace(base.familiarity, limit=max(base.familiarity.limit, float(np.quantile(distances, _FAMILIAR_SHARE))))


def _cross_validate(
    start: Model, sample: Sample, features: Sequence[Features], scale: RatingScale, learn: bool
) -> tuple[list[Prediction], float]:
    """Each response's scores from a model that never heard its speaker, and the factor that intervals need."""
    model_scale = scale.to_model_scale()
    folds = list(GroupKFold(FOLDS).split(sample.speakers, groups=sample.speakers))
    values: dict[int, dict[str, float | None]] = {}
    for fitting, checking in folds:
        model = refit(start, sample.take(fitting), model_scale, learn=learn)
        values |= {row: model.apply(features[row]).values for row in checking}
    delivery = np.array([values[row]["delivery"] for row in range(len(features))])
    reach = np.array(
        [start.uncertainty.half_width(*pair, model_scale) for pair in zip(features, delivery, strict=True)]
    )
    needed = np.abs(sample.ratings["delivery"] - delivery) / reach
    # A fold's intervals are sized on the other folds, so that their reported coverage is held out too.
    for fitting, checking in folds:
        reach[checking] *= _covering(needed[fitting])
    intervals = zip((delivery - reach).tolist(), (delivery + reach).tolist(), strict=True)
    return [Prediction(values[row], interval) for row, interval in enumerate(intervals)], _covering(needed)


def _covering(needed: np.ndarray) -> float:
    """The conformal quantile: a new response needs no more than this with probability `COVERAGE`."""
    return float(np.sort(needed)[min(math.ceil(COVERAGE * (len(needed) + 1)), len(needed)) - 1])
