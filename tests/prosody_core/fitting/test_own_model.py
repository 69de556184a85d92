"""A small base model and simulated raters, so that what there is to learn is known."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from prosody_core.audio.decode import decode
from prosody_core.audio.recording import Recording
from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.statistics import pearson
from prosody_core.features.metrics import METRICS
from prosody_core.features.types import Features
from prosody_core.fitting.channel_space import channel_space, without_directions
from prosody_core.fitting.own_model import fit_model
from prosody_core.model.model import (
    Curve,
    Delivery,
    Familiarity,
    GeneralTerm,
    Model,
    Subscore,
    Uncertainty,
    default_model,
)
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.pipeline import measure
from prosody_core.ratings.rated import Rated, RatingScale
from prosody_core.training.channel_space import main_shifts
from prosody_core.training.channels import telephone

WIDTH = 40
KNOWN = {"fluency": "words_per_second", "intonation": "pitch_sd_semitones", "rhythm": "vowel_npvi"}
CHANNELS = np.eye(WIDTH)[-2:]
IELTS = RatingScale(0, 9, 0.5)
BASE = Model(
    "base",
    DEFAULT_SCALE,
    {score: Subscore(5, (Curve(metric, (-3, 3), (-3, 3)),)) for score, metric in KNOWN.items()},
    Delivery(5, dict.fromkeys(KNOWN, 0.5), GeneralTerm(0.5 * np.eye(WIDTH)[0], 0)),
    Uncertainty((1, 4, 1, 1)),
    Familiarity(np.zeros(WIDTH), np.ones(WIDTH), limit=2),
)


def responses(count, seed=0):
    random = np.random.default_rng(seed)
    names = (*KNOWN.values(), "fillers_per_word")
    return [
        Features(dict(zip(names, random.normal(size=4), strict=True)), random.normal(size=WIDTH).astype(np.float16), 30)
        for _ in range(count)
    ]


def scores(model, features, score="delivery"):
    return np.array([model.apply(each).values[score] for each in features])


def metric(features, name):
    return np.array([each.metrics[name] for each in features])


def noise(features, size):
    return np.random.default_rng(len(features)).normal(0, size, len(features))


def fit(features, delivery, *, scale=IELTS, per_speaker=4, base=BASE, channels=CHANNELS, **others):
    ratings = {"delivery": delivery, **others}
    rated = [
        Rated(f"secret-{row // per_speaker}", resolved={score: float(each[row]) for score, each in ratings.items()})
        for row in range(len(features))
    ]
    return fit_model(rated, features, name="own", scale=scale, source="a simulation", base=base, channels=channels)


UNSEEN = responses(1000, seed=1)


def test_a_few_ratings_move_the_base_model_to_their_scale():
    def rate(features):
        return 2.5 + 0.6 * (scores(BASE, features) - 5)

    features = responses(40)
    model, evidence = fit(features, np.round(rate(features)).clip(1, 4), scale=RatingScale(1, 4))
    assert model.training == {
        "source": "a simulation",
        "base": "base",
        "method": "recalibrated",
        "responses": 40,
        "speakers": 10,
    }
    assert np.abs(scores(model, UNSEEN) - rate(UNSEEN).clip(1, 4)).mean() < 0.12
    assert pearson(scores(model, UNSEEN), scores(BASE, UNSEEN)) > 0.99
    for result in map(model.apply, UNSEEN):
        assert all(1 <= value <= 4 for value in (*result.values.values(), *result.interval) if value is not None)
        assert abs(result.level - result.values["delivery"]) <= 0.5
    assert model.evaluation["delivery"]["r"] == evidence.scores["delivery"].responses.statistics["r"].value > 0.8


def test_many_ratings_teach_what_the_base_model_misses_and_the_interval_holds():
    def rate(features):
        unknown = np.array([each.vector[1] for each in features]) - metric(features, "fillers_per_word")
        return scores(BASE, features) + 0.5 * unknown + noise(features, 0.4)

    features = responses(600)
    model, evidence = fit(features, rate(features))
    ratings = rate(UNSEEN)
    assert pearson(ratings, scores(model, UNSEEN)) > pearson(ratings, scores(BASE, UNSEEN)) + 0.08
    low, high = np.array([model.apply(each).interval for each in UNSEEN]).T
    assert 0.86 <= np.mean((low <= ratings) & (ratings <= high)) <= 0.94
    assert 0.88 <= evidence.scores["delivery"].responses.statistics["coverage"].value <= 0.92
    assert "fillers_per_word" in {term.name for term in model.apply(UNSEEN[0]).explanations["fluency"]}

    stored = model.to_json()
    assert Model.from_json(stored).apply(UNSEEN[0]) == model.apply(UNSEEN[0])
    assert b"secret" not in stored


def test_raters_cannot_turn_a_metric_against_its_direction():
    features = responses(400)
    perverse = metric(features, "fillers_per_word") - 2 * metric(features, "vowel_npvi")
    model, _ = fit(features, 5 + 1.5 * (scores(BASE, features) - 5) + 0.5 * perverse)
    for name in UNSEEN[0].metrics:
        rising = [replace(UNSEEN[0], metrics=UNSEEN[0].metrics | {name: value}) for value in np.linspace(-4, 4, 17)]
        for score in ("delivery", *KNOWN):
            changes = np.diff(scores(model, rising, score)) * METRICS[name].direction
            assert changes.min() >= 0
            assert score in ("delivery", METRICS[name].family) or changes.max() == 0


def test_a_rated_subscore_follows_its_own_ratings():
    features = responses(40)
    model, evidence = fit(features, scores(BASE, features), fluency=3 + 0.5 * metric(features, "words_per_second"))
    assert scores(model, UNSEEN, "fluency") == pytest.approx(
        3 + 0.5 * metric(UNSEEN, "words_per_second").clip(-3, 3), abs=0.02
    )
    assert scores(model, UNSEEN) == pytest.approx(scores(BASE, UNSEEN), abs=0.03)
    assert list(evidence.scores) == ["delivery", "fluency"]


def test_recognising_the_speaker_earns_no_credit():
    """Each speaker has one voice, and a rating that nothing else explains: only a leak could predict it."""
    random = np.random.default_rng(0)
    voices, luck = random.normal(size=(20, WIDTH)).repeat(15, axis=0), random.normal(size=20).repeat(15)
    voices[:, 0] = 0
    features = [replace(each, vector=voice) for each, voice in zip(responses(300), voices, strict=True)]
    ratings = 5 + 0.5 * (scores(BASE, features) - 5) + luck
    model, _ = fit(features, ratings, per_speaker=15)
    leaky, _ = fit(features, ratings, per_speaker=1)
    assert model.evaluation["delivery"]["r"] < 0.6 < 0.8 < leaky.evaluation["delivery"]["r"]


def test_unusable_responses_are_counted_and_not_fitted_on():
    features = responses(25)
    ratings = scores(BASE, features)
    features[:3] = Notice("silence", ""), replace(features[1], version=0), replace(features[2], speech_seconds=0.1)
    model, evidence = fit(features, ratings)
    assert evidence.unscored == {"silence": 1, "outdated_features": 1, "too_little_speech": 1}
    assert model.training["responses"] == 22


@pytest.mark.parametrize(
    ("count", "per_speaker", "slope", "message"),
    [(19, 1, 1, "There are 19, by 19"), (40, 10, 1, "by 4"), (40, 1, 0, "same delivery"), (40, 1, -1, "do not rise")],
)
def test_ratings_that_cannot_support_a_model_are_refused(count, per_speaker, slope, message):
    features = responses(count)
    with pytest.raises(InputError, match=message):
        fit(features, 5 + slope * (scores(BASE, features) - 5), per_speaker=per_speaker)


def test_ratings_that_follow_the_microphone_do_not_teach_it():
    random = np.random.default_rng(2)
    shifts = random.normal(size=(3, WIDTH)) * (np.arange(WIDTH) > 5)

    def on_a_bad_line(features):
        return [replace(each, vector=each.vector + random.normal(1, 0.3, 3) @ shifts) for each in features]

    pairs = responses(200, seed=3)
    vectors = (np.array([each.vector for each in side], np.float32) for side in (pairs, on_a_bad_line(pairs)))
    channels = main_shifts(*vectors, count=3)
    # Half of the speakers call on a bad line and are rated two points lower. Entry 3 is a real quality.
    clean = responses(400)
    heard = np.array([each.vector[3] for each in clean], float)
    ratings = 0.8 * scores(BASE, clean) + 0.7 * heard - 2 * (np.arange(400) < 200) + noise(clean, 0.3)
    features = on_a_bad_line(clean[:200]) + clean[200:]

    def cost_of_the_line(model):
        return np.mean(scores(model, UNSEEN) - scores(model, on_a_bad_line(UNSEEN)))

    assert cost_of_the_line(fit(features, ratings, channels=channels[:0])[0]) > 1.5
    protected, _ = fit(features, ratings, channels=channels)
    assert abs(cost_of_the_line(protected)) < 0.05
    assert protected.delivery.general.weights[3] == pytest.approx(0.7, abs=0.2)


def test_the_packaged_directions_hold_a_real_change_of_channel():
    """If this fails after a change to the encoder, make `channel-space.npy` again."""
    samples = decode((files("prosody_core") / "data" / "sample.opus").read_bytes()).samples
    clean, phoned = (measure(Recording(each)).features.vector for each in (samples, telephone(samples, low_hz=300)))
    spread = default_model().familiarity.spread
    shift = (phoned.astype(float) - clean) / spread
    left = without_directions(shift, channel_space() / spread)
    assert left @ left < 0.5 * shift @ shift  # As many directions at random would leave 97%.


def test_pronunciation_is_refitted_if_the_base_has_it_and_otherwise_reported():
    features = responses(300)
    heard = np.array([each.vector[1] for each in features], float)
    ratings = {"delivery": 0.9 * scores(BASE, features), "pronunciation": 3 + 0.5 * heard + noise(features, 0.1)}
    model, evidence = fit(features, **ratings)
    assert model.apply(features[0]).values["pronunciation"] is None
    assert "base has no pronunciation subscore" in evidence.method

    subscore = Subscore(5, (Curve("fillers_per_word", (-3, 3), (0.1, -0.1)),), GeneralTerm(np.eye(WIDTH)[1], 0))
    delivery = replace(BASE.delivery, weights=BASE.delivery.weights | {"pronunciation": 0.2})
    model, evidence = fit(
        features,
        **ratings,
        base=replace(BASE, subscores=BASE.subscores | {"pronunciation": subscore}, delivery=delivery),
    )
    assert scores(model, features, "pronunciation") == pytest.approx(3 + 0.5 * heard, abs=0.2)
    assert evidence.scores["pronunciation"].responses.statistics["r"].value > 0.95
