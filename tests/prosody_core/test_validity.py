"""The accuracy page's invariance, direction and not-an-answer checks, on the synthetic sample."""

import numpy as np
import pytest

from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.model.scores import SUBSCORES
from prosody_core.pipeline import score
from prosody_core.training import manipulations
from prosody_core.training.channels import add_noise, telephone
from prosody_core.training.non_speech import SOUNDS, non_speech
from tests.sounds import flags, score_sound, seconds


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def original(sample_measurement):
    return score(sample_measurement)


@pytest.mark.parametrize(
    ("change", "limit"),
    [
        pytest.param(lambda sound, _: sound / 10, 0.1, id="20 dB quieter"),
        pytest.param(lambda sound, _: np.pad(sound, 3 * SAMPLE_RATE), 0.1, id="quiet at each end"),
        pytest.param(lambda sound, _: telephone(sound), 0.3, id="mu-law"),
        pytest.param(lambda sound, rng: add_noise(sound, rng, snr_db=20), 0.3, id="noise"),
        pytest.param(lambda sound, _: np.tile(sound, 4), 0.2, id="four times over"),
    ],
)
def test_the_recording_conditions_leave_the_score_alone(change, limit, sample_sound, original, rng):
    changed = score_sound(change(sample_sound, rng))
    assert changed.scores["delivery"] == pytest.approx(original.scores["delivery"], abs=limit)


def test_the_same_audio_gives_the_same_result(sample_sound, original):
    assert score_sound(sample_sound).to_dict() == original.to_dict()


@pytest.mark.parametrize(
    ("own", "change"),
    [
        ("fluency", manipulations.insert_pauses),
        ("intonation", lambda sound, analysis, _: manipulations.flatten_pitch(sound, analysis)),
        ("rhythm", lambda sound, analysis, _: manipulations.equalise_syllables(sound, analysis)),
    ],
)
def test_each_subscore_measures_its_own_thing(own, change, sample_sound, original, rng):
    changed = score_sound(change(sample_sound, original.measurement.analysis, rng)).scores
    fall = original.scores[own] - changed[own]
    assert fall > 1
    assert changed["delivery"] < original.scores["delivery"]
    for other in {name for name in SUBSCORES if original.scores[name] is not None} - {own}:
        assert abs(changed[other] - original.scores[other]) <= fall / 2


@pytest.mark.parametrize("speed", [1.5, 2])
def test_racing_does_not_pay(speed, sample_sound, original):
    raced = score_sound(manipulations.speed_up(sample_sound, speed=speed))
    assert raced.scores["delivery"] < original.scores["delivery"]
    assert raced.scores["fluency"] < original.scores["fluency"]


def test_a_pasted_fragment_counts_once(sample_sound, original, rng):
    halting = manipulations.insert_pauses(sample_sound, original.measurement.analysis, rng)
    once = np.r_[halting, seconds(sample_sound, 0, 4)]
    pasted = score_sound(np.r_[once, np.tile(seconds(sample_sound, 0, 4), 6)])
    assert pasted.scores["delivery"] <= score_sound(once).scores["delivery"] + 0.1
    assert "repeated_passage" in flags(pasted)


def test_the_interval_widens_with_little_speech_and_with_noise(sample_sound, original, rng):
    model_width = np.ptp(original.verdict.interval)
    short, noisy = score_sound(seconds(sample_sound, 0, 1.8)), score_sound(add_noise(sample_sound, rng, snr_db=5))
    for result, flag in ((short, "very_short"), (noisy, "heavy_noise")):
        assert np.ptp(result.verdict.interval) > model_width
        assert flag in flags(result)
    assert flags(original) == set()


@pytest.mark.parametrize("kind", SOUNDS)
def test_sound_that_is_not_speech_gets_no_score(kind, rng):
    assert score_sound(non_speech(kind, rng, seconds=6)).verdict.code == "not_speech"


@pytest.mark.parametrize("length", [1, 200, 5 * SAMPLE_RATE])
def test_silence_gets_no_score(length):
    result = score_sound(np.zeros(length)).to_dict()
    assert (result["status"], result["reason"]["code"], result["scores"]) == ("unscorable", "silent", None)


def test_a_looped_fragment_gets_no_score(sample_sound):
    assert score_sound(np.tile(seconds(sample_sound, 0.9, 1.733), 12)).verdict.code == "looped"


def test_two_words_are_too_few_but_are_still_analysed(sample_sound):
    result = score_sound(seconds(sample_sound, 0, 0.75)).to_dict()
    assert result["reason"]["code"] == "too_little_speech"
    assert [word["text"] for word in result["words"]][:2] == ["i", "think"]


def test_another_language_gets_no_score(speak):
    text = (
        "Ich glaube, dass man am besten in der Bücherei lernen kann, weil es dort morgens sehr ruhig ist. "
        "Wenn ich müde werde, mache ich einen kurzen Spaziergang und arbeite danach noch zwei Stunden weiter."
    )
    assert score_sound(speak(text, "de")).verdict.code == "not_english"
