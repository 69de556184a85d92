import numpy as np
import pytest

from prosody_core.features.types import Features
from prosody_core.fitting.regression import fit_terms
from prosody_core.training.ramps import Ramps, Rubric


def test_named_and_general_terms_are_recovered_together():
    rng = np.random.default_rng(0)
    named, vectors = rng.normal(size=(400, 2)), rng.normal(size=(400, 3))
    targets = named @ (1.5, 0.7) + vectors @ (0.5, -1, 0)
    weights, general = fit_terms(named, 1000 * vectors, targets, expected=np.ones(2), stiffness=1e-6)
    assert (*weights, *(1000 * general)) == pytest.approx((1.5, 0.7, 0.5, -1, 0), abs=1e-3)


def test_ratings_cannot_turn_a_metric_round():
    rates = np.linspace(0, 0.5, 50)
    features = [Features({"fillers_per_word": rate}, np.zeros(1), speech_seconds=30) for rate in rates]
    ramps = Ramps({"fillers_per_word": Rubric((0, 0.2, 0.5), points=2)}, features)
    columns = ramps.columns(features)
    weights, _ = fit_terms(columns, None, 10 * (rates - rates.mean()), expected=ramps.expected, stiffness=1)
    (curve,) = ramps.curves(weights)
    assert np.diff(curve.points) == pytest.approx([-0.5, -0.5], abs=1e-3)
    assert [curve.apply(each) for each in features] == pytest.approx(columns @ weights, abs=1e-3)
