"""Refitting a model's terms to new ratings, as far from its own as the ratings can justify.

Every term of the base model is scaled by a factor that cannot be negative, so no metric ever changes its direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold

from prosody_core.features.metrics import METRICS
from prosody_core.features.types import Features
from prosody_core.fitting.channel_space import without_directions
from prosody_core.fitting.regression import constrained_ridge
from prosody_core.model.model import Curve, Delivery, GeneralTerm, Model, Subscore, reliability
from prosody_core.model.scores import Scale

FOLDS = 5
FEWEST_SUBSCORE_RATINGS = 20

_SAME_SPEAKER_CORRELATION = 0.2
"""How alike the errors on one speaker's responses are taken to be: twenty of them weigh as about four."""
_FACTOR_SPREAD = 0.3
"""How far a term's factor is expected to lie from 1."""
_FACTOR_LIMITS = (0.25, 3.0)
_NEW_TERM_SPREAD = 0.04
"""The expected size of a term that the base model lacks, in standard deviations of the ratings."""
_NEW_TERM_LIMIT = 0.3
_VECTOR_COMPONENTS = 128
_VECTOR_PENALTIES = (100, 30, 10, 3, 1)
"""Multiples of the vectors' total variance, strongest first."""
_WORTHWHILE_GAIN = 0.005
_FLATTEST_SLOPE = 1e-3


@dataclass(frozen=True, eq=False)
class Sample:
    """Rated responses, a row for each."""

    speakers: np.ndarray
    ratings: dict[str, np.ndarray]
    """For each score; NaN where it was not rated, which delivery never is."""
    metrics: dict[str, np.ndarray]
    """NaN where undefined."""
    vectors: np.ndarray
    reliabilities: dict[str, np.ndarray]
    channels: np.ndarray
    """The directions of the vectors along which nothing may be learnt."""

    @classmethod
    def of(
        cls, features: Sequence[Features], speakers: Sequence[str], ratings: dict[str, list], channels: np.ndarray
    ) -> Sample:
        return cls(
            np.unique(speakers, return_inverse=True)[1],
            {score: np.array(values, dtype=float) for score, values in ratings.items()},
            {name: np.array([each.metrics.get(name) for each in features], dtype=float) for name in METRICS},
            np.array([each.vector for each in features], dtype=np.float32),
            {name: np.array([reliability(each, name) for each in features]) for name in METRICS},
            channels,
        )

    def take(self, rows: np.ndarray) -> Sample:
        return Sample(
            self.speakers[rows],
            {score: values[rows] for score, values in self.ratings.items()},
            {name: values[rows] for name, values in self.metrics.items()},
            self.vectors[rows],
            {name: values[rows] for name, values in self.reliabilities.items()},
            self.channels,
        )

    @property
    def weights(self) -> np.ndarray:
        return 1 / (1 + (np.bincount(self.speakers)[self.speakers] - 1) * _SAME_SPEAKER_CORRELATION)


Term = Curve | GeneralTerm


def refit(base: Model, sample: Sample, scale: Scale, *, learn: bool) -> Model:
    """`base` on a new scale: each score stretched and shifted and, with `learn`, its terms weighed afresh too."""
    delivery = sample.ratings["delivery"]
    base_subscores = {name: _values(subscore, sample, base.scale) for name, subscore in base.subscores.items()}
    base_general = _points(base.delivery.general, sample)
    base_delivery = base_general + sum(base.delivery.weights[name] * each for name, each in base_subscores.items())
    delivery_slope = max(_slope(base_delivery, delivery, sample.weights), _FLATTEST_SLOPE)

    subscores, slopes = {}, {}
    for name, subscore in base.subscores.items():
        # A subscore that nobody rated follows the delivery rating, from its own terms alone.
        target, slopes[name] = delivery, delivery_slope
        rated = ~np.isnan(sample.ratings[name])
        if rated.sum() >= FEWEST_SUBSCORE_RATINGS:
            target = sample.ratings[name]
            own_slope = _slope(base_subscores[name][rated], target[rated], sample.weights[rated])
            slopes[name] = own_slope if own_slope > _FLATTEST_SLOPE else delivery_slope
        subscores[name] = _refit_subscore(name, subscore, sample, target, slopes[name], learn)

    values = np.column_stack([_values(each, sample, scale) - each.typical for each in subscores.values()])
    weights = np.array([base.delivery.weights[name] / slopes[name] for name in subscores])
    general = _centred(base.delivery.general, sample)
    known = np.column_stack([values * weights, _points(general, sample)])
    slope = max(_slope(known.sum(axis=1), delivery, sample.weights), _FLATTEST_SLOPE)
    factors = _factors(slope * known, known[:, :0], delivery, sample.weights) if learn else np.ones(known.shape[1])
    factors *= slope
    general = _scaled_general(general, factors[-1])
    typical = float(np.average(delivery - known @ factors, weights=sample.weights))
    if learn:
        general = _learn_from_vectors(general, sample, delivery - typical - known @ factors, base.familiarity.spread)
    combined = Delivery(typical, dict(zip(subscores, (weights * factors[:-1]).tolist(), strict=True)), general)
    return replace(base, scale=scale, subscores=subscores, delivery=combined)


def _refit_subscore(
    name: str, base: Subscore, sample: Sample, target: np.ndarray, slope: float, learn: bool
) -> Subscore:
    # Its general term is only scaled: it was fitted to ignore pitch, and new directions would not.
    known_terms = _terms(base)
    terms = [_centred(term, sample) for term in (*known_terms, *(_straight_curves(name, sample) if learn else ()))]
    rated, known = ~np.isnan(target), len(known_terms)
    points = np.column_stack([_points(term, sample) for term in terms])[rated]
    target, weights = target[rated], sample.weights[rated]
    factors = _factors(slope * points[:, :known], points[:, known:], target, weights) if learn else np.ones(known)
    factors[:known] *= slope
    curves: dict[str, Curve] = {}
    general = None
    for term, factor in zip(terms, factors, strict=True):
        if isinstance(term, GeneralTerm):
            general = _scaled_general(term, factor)
        elif factor > 0:
            curves[term.metric] = _add_curve(curves.get(term.metric), term, factor)
    return Subscore(float(np.average(target - points @ factors, weights=weights)), tuple(curves.values()), general)


def _factors(known: np.ndarray, new: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Ridge regression with signs constrained, drawn towards 1 for each `known` column and towards 0 for each `new`."""
    design = np.column_stack([known, new])
    design, target = (each - np.average(each, axis=0, weights=weights) for each in (design, target))
    new_size = target.std() / np.maximum(new.std(axis=0), 1e-9)

    def per_column(of_known: float, of_new: np.ndarray | float) -> np.ndarray:
        return np.concatenate([np.full(known.shape[1], of_known), np.broadcast_to(of_new, new.shape[1])])

    expected, lowest = per_column(1, 0), per_column(_FACTOR_LIMITS[0], 0)
    noise = np.sqrt(np.average((target - design @ expected) ** 2, weights=weights))
    spreads = per_column(_FACTOR_SPREAD, np.maximum(_NEW_TERM_SPREAD * new_size, 1e-9))
    stiffness = ((noise + 1e-6) / spreads) ** 2
    factors = constrained_ridge(
        design, target, expected=expected, lowest=lowest, stiffness=stiffness, row_weights=weights
    )
    return np.minimum(factors, per_column(_FACTOR_LIMITS[1], _NEW_TERM_LIMIT * new_size))


def _learn_from_vectors(general: GeneralTerm, sample: Sample, errors: np.ndarray, spread: np.ndarray) -> GeneralTerm:
    """Add what the vectors say of the remaining errors, apart from the channel, if it holds for speakers left out."""
    reduction = PCA(min(_VECTOR_COMPONENTS, *sample.vectors.shape), svd_solver="randomized", random_state=0)
    scale = spread.astype(np.float32)
    components = reduction.fit_transform(without_directions(sample.vectors / scale, sample.channels / scale)).astype(
        float
    )
    weights, variance = sample.weights, float(reduction.explained_variance_.sum())
    penalties = variance * np.array(_VECTOR_PENALTIES, dtype=float)
    copies = np.tile(errors[:, None], len(penalties))
    held_out = np.empty_like(copies)
    for fitting, checking in GroupKFold(min(FOLDS, len(set(sample.speakers)))).split(errors, groups=sample.speakers):
        ridge = Ridge(penalties).fit(components[fitting], copies[fitting], sample_weight=weights[fitting])
        held_out[checking] = ridge.predict(components[checking])
    losses = weights @ (copies - held_out) ** 2
    if not losses.min() < (1 - _WORTHWHILE_GAIN) * (weights @ errors**2):
        return general
    ridge = Ridge(penalties[losses.argmin()]).fit(components, errors, sample_weight=weights)
    # With few responses the last components are arbitrary, so the directions are taken out once more.
    direction = without_directions(ridge.coef_ @ reduction.components_, sample.channels / scale)
    offset = general.offset + float(ridge.intercept_ - direction @ reduction.mean_)
    return GeneralTerm(general.weights + direction / spread, offset)


def _straight_curves(family: str, sample: Sample) -> list[Curve]:
    """A line in the expected direction for each of the family's metrics, over the range seen in these responses."""
    curves = []
    for name, metric in METRICS.items():
        values = sample.metrics[name][~np.isnan(sample.metrics[name])]
        if (
            metric.family == family
            and metric.direction
            and not metric.mixed
            and len(values) >= len(sample.speakers) / 4
        ):
            low, high = np.quantile(values, (0.05, 0.95)).tolist()
            if low < high:
                curves.append(Curve(name, (low, high), (0.0, float(metric.direction))))
    return curves


def _slope(score: np.ndarray, rating: np.ndarray, weights: np.ndarray) -> float:
    return float(LinearRegression().fit(score[:, None], rating, sample_weight=weights).coef_[0])


def _terms(subscore: Subscore) -> list[Term]:
    return [*subscore.curves, subscore.general] if subscore.general else [*subscore.curves]


def _points(term: Term, sample: Sample) -> np.ndarray:
    if isinstance(term, GeneralTerm):
        return sample.vectors @ term.weights.astype(np.float32) + np.float64(term.offset)
    values = sample.metrics[term.metric]
    return np.where(np.isnan(values), 0, np.interp(values, term.knots, term.points)) * sample.reliabilities[term.metric]


def _values(subscore: Subscore, sample: Sample, scale: Scale) -> np.ndarray:
    total = sum((_points(term, sample) for term in _terms(subscore)), np.full(len(sample.speakers), subscore.typical))
    return np.clip(total, scale.low, scale.high)


def _centred[T: Term](term: T, sample: Sample) -> T:
    """Shifted so that explanations start from a typical one of these responses."""
    points = _points(term, sample)
    if isinstance(term, GeneralTerm):
        return replace(term, offset=term.offset - float(points.mean()))
    defined = (points / sample.reliabilities[term.metric])[~np.isnan(sample.metrics[term.metric])]
    return replace(term, points=tuple((term.points - defined.mean()).tolist())) if len(defined) else term


def _scaled_general(term: GeneralTerm, factor: float) -> GeneralTerm:
    return GeneralTerm(term.weights * factor, float(term.offset * factor))


def _add_curve(curve: Curve | None, addition: Curve, factor: float) -> Curve:
    knots = np.union1d(curve.knots if curve else (), addition.knots)
    points = factor * np.interp(knots, addition.knots, addition.points)
    if curve:
        points += np.interp(knots, curve.knots, curve.points)
    return Curve(addition.metric, tuple(knots.tolist()), tuple(points.tolist()))
