"""Fitting the 90% interval to the errors on held-out speakers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LinearRegression

from prosody_core.model.model import Uncertainty
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.training.corpus import Ratings
from prosody_core.training.examples import Example, median_ratings


def fit_uncertainty(examples: Sequence[Example], delivery: np.ndarray, ratings: Ratings) -> Uncertainty:
    kinds = np.array([example.kind for example in examples])
    errors = median_ratings(examples, "delivery") - delivery
    pairs = zip(examples, delivery, strict=True)
    causes = np.array([Uncertainty.causes(example.features, score, DEFAULT_SCALE) for example, score in pairs])
    # Joined clips average many ratings, but one long answer would get just one, with all of its noise.
    panels = [np.array(ratings[example.clips[0].path])[:, 1] for example in examples if example.kind == "rated"]
    rating_noise = np.mean([panel.var(ddof=1) / len(panel) for panel in panels])
    squares = errors**2 + rating_noise * np.array([1 - 1 / len(example.clips) for example in examples])
    used = np.isin(kinds, ("rated", "channel", "joined"))
    weights = LinearRegression(positive=True, fit_intercept=False).fit(causes[used], squares[used]).coef_
    # Short sentences are also the easy ones here, which hides what shortness costs. Its least cost is how much the
    # score varies between clips that one speaker was given one rating for.
    alike = defaultdict(list)
    for example, score in zip(examples, delivery, strict=True):
        if example.kind == "rated":
            alike[example.clips[0].speaker, example.clips[0].delivery].append(score)
    variance = np.mean([np.var(scores, ddof=1) for scores in alike.values() if len(scores) > 1])
    weights[1] = max(weights[1], variance / causes[kinds == "rated", 1].mean())
    stretch = np.quantile((squares / (causes @ weights))[kinds == "rated"], 0.9)
    return Uncertainty(tuple((weights * stretch).round(4).tolist()))
