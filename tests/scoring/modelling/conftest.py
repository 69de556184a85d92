from dataclasses import replace

import numpy as np
import pytest

from prosody_core.features.metrics import METRICS
from prosody_core.model.model import default_model
from tests.factories import make_response


@pytest.fixture(scope="session")
def graded_features(sample_measurement):
    """Thirty variations on the sample, each with its default delivery score turned into a rating from 1 to 4."""
    sample, random = sample_measurement.features, np.random.default_rng(0)
    variations = [
        replace(
            sample,
            metrics={
                name: value and value * np.exp(quality * METRICS[name].direction + random.normal(0, 0.05))
                for name, value in sample.metrics.items()
            },
        )
        for quality in random.permutation(np.linspace(-1.2, 0, 30))
    ]
    scores = np.array([default_model().apply(features).values["delivery"] for features in variations])
    ratings = np.round(np.interp(scores, (scores.min(), scores.max()), (1, 4)))
    return list(zip(variations, ratings.tolist(), strict=True))


@pytest.fixture
def add(platform, sample_measurement):
    """Adds a response that an earlier model scored 1.0."""

    def add(owner=platform, **fields):
        return make_response(owner, 1.0, measurement=sample_measurement, **fields)

    return add
