from dataclasses import replace

import numpy as np
import pytest

from prosody_core.errors import IncompatibleFeaturesError, InputError
from prosody_core.features.metrics import METRICS
from prosody_core.model.model import Model, default_model
from prosody_core.model.scores import DEFAULT_SCALE, GENERAL_TERM
from prosody_core.model.scoring import score_features


@pytest.fixture
def features(sample_measurement):
    return sample_measurement.features


@pytest.mark.parametrize("name", default_model().subscores)
def test_the_default_model_obeys_the_rubric(name):
    model = default_model()
    curves = model.subscores[name].curves
    for curve in curves:
        assert METRICS[curve.metric].family == name
        assert (METRICS[curve.metric].direction * np.diff(curve.points) > 0).all()
    reaches = [np.ptp(curve.points) for curve in curves]
    # Pronunciation's leading metric already sums up every sound, so only there may one carry most of the weight.
    assert max(reaches) < (0.7 if name == "pronunciation" else 0.4) * sum(reaches)
    assert model.delivery.weights[name] > 0
    assert (model.subscores[name].general is not None) == (name in ("fluency", "pronunciation"))


def test_the_explanation_adds_up_to_the_score(features):
    model = default_model()
    slower = replace(features, metrics=features.metrics | {"pause_time_share": 0.6})
    scores = model.apply(slower)
    for name, part in {"delivery": model.delivery, **model.subscores}.items():
        total = part.typical + sum(term.points for term in scores.explanations[name])
        assert min(total, 10) == pytest.approx(scores.values[name], abs=0.06)
    points = {term.name: term.points for term in scores.explanations["fluency"]}
    assert points["pause_time_share"] < 0 < points[GENERAL_TERM]


def test_a_subscore_with_no_evidence_is_null(features):
    unpitched = {name: None for name, metric in METRICS.items() if metric.family == "intonation"}
    values = default_model().apply(replace(features, metrics=features.metrics | unpitched)).values
    assert values["intonation"] is None
    assert values["delivery"] > 7


def test_strange_features_are_flagged_and_less_sure(features):
    model = default_model()
    across = np.random.default_rng(0).choice((-3, 3), len(features.vector)) * model.familiarity.spread
    usual, strange = model.apply(features), model.apply(replace(features, vector=features.vector + across))
    assert ([flag.code for flag in strange.flags], usual.flags) == (["unfamiliar"], ())
    assert np.ptp(strange.interval) > np.ptp(usual.interval)


def test_levels_are_cut_where_the_scale_says():
    assert [DEFAULT_SCALE.level(score) for score in (0, 2.49, 2.5, 6.49, 8.5, 10)] == [1, 1, 2, 3, 5, 5]


def test_a_platform_can_raise_the_minimum_speech(features):
    assert score_features(features, default_model(), min_speech_seconds=30).code == "too_little_speech"
    assert (
        score_features(replace(features, speech_seconds=0.5), default_model(), min_speech_seconds=0.1).code
        == "too_little_speech"
    )


def test_a_saved_model_scores_the_same(features):
    assert Model.from_json(default_model().to_json()).apply(features) == default_model().apply(features)


def test_other_files_and_other_features_are_refused(features):
    with pytest.raises(InputError, match="not a scoring model"):
        Model.from_json(b'{"name": 1}')
    with pytest.raises(IncompatibleFeaturesError):
        default_model().apply(replace(features, version=0))
