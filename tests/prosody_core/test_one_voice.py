"""Only the test-taker's own English is scored. The accuracy benchmark has the same cases on real speakers."""

import numpy as np
import pytest

from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.pipeline import analyse, measure, score
from prosody_core.task import Task
from prosody_core.training import manipulations
from prosody_core.training.backgrounds import at_level, mix_under
from prosody_core.training.channels import resample
from tests.sounds import another_voice, flags, ignored, quiet, score_sound, seconds, words

GERMAN = "Wenn ich müde werde, mache ich einen kurzen Spaziergang und arbeite danach noch zwei Stunden weiter."


@pytest.fixture(scope="module")
def halting_sound(sample_sound, sample_measurement):
    return manipulations.insert_pauses(
        sample_sound, sample_measurement.analysis, np.random.default_rng(0), per_word=0.2
    )


@pytest.fixture(scope="module")
def halting(halting_sound):
    return score_sound(halting_sound)


@pytest.fixture(scope="module")
def examiner(sample_sound):
    return another_voice(seconds(sample_sound, 4.2, 9.2))


def test_one_speaker_loses_nothing(halting):
    assert (halting.measurement.analysis.ignored, halting.verdict.completeness) == ((), 1)
    assert halting.verdict.credit == halting.scores["delivery"]


def test_talk_in_the_background_fills_no_pause_and_adds_no_word(halting_sound, halting, sample_sound):
    mixed = score_sound(mix_under(halting_sound, another_voice(sample_sound), np.random.default_rng(1), below_db=12))
    assert mixed.scores["delivery"] == pytest.approx(halting.scores["delivery"], abs=0.5)
    assert len(words(mixed)) == pytest.approx(len(words(halting)), abs=3)
    assert set(ignored(mixed)) == {"background_talk"}
    assert "background_talk" in flags(mixed)


@pytest.mark.parametrize("louder_db", [0, 10])
def test_an_examiner_who_speaks_first_is_left_out(louder_db, halting_sound, halting, examiner):
    question = at_level(examiner, halting_sound, louder_db)
    result = score_sound(np.r_[question, quiet(0.6), halting_sound] / 4)
    assert ignored(result) == {"other_voice": [pytest.approx((0, len(examiner) / SAMPLE_RATE), abs=0.5)]}
    assert result.scores == pytest.approx(halting.scores, abs=0.3)
    assert "second_voice" in flags(result)


def test_a_turn_in_the_middle_is_neither_speech_nor_pause(sample_sound, sample_measurement, examiner):
    pause = max(sample_measurement.analysis.pauses, key=lambda pause: pause.duration)
    result = score_sound(np.insert(sample_sound, round((pause.start + pause.end) / 2 * SAMPLE_RATE), examiner))
    metrics, alone = result.measurement.features.metrics, sample_measurement.features.metrics
    assert metrics["words_per_second"] == pytest.approx(alone["words_per_second"], rel=0.05)
    assert max(each.duration for each in result.measurement.analysis.pauses) < 1


def test_pasting_another_voice_many_times_does_not_make_it_the_test_taker(halting_sound, halting, examiner):
    result = score_sound(np.r_[halting_sound, quiet(0.5), np.tile(np.r_[seconds(examiner, 0, 3), quiet(0.3)], 10)])
    assert words(result)[: len(words(halting))] == words(halting)
    assert result.scores["delivery"] <= halting.scores["delivery"] + 0.3


def test_another_language_does_not_hide_a_pause(sample_sound, sample_measurement, speak):
    pause = max(sample_measurement.analysis.pauses, key=lambda pause: pause.duration)
    german = np.pad(at_level(speak(GERMAN, "de"), sample_sound, 0), 4000)
    result = score_sound(np.insert(sample_sound, round((pause.start + pause.end) / 2 * SAMPLE_RATE), german))
    assert set(ignored(result)) == {"other_language"}
    assert max(each.duration for each in result.measurement.analysis.pauses) > len(german) / SAMPLE_RATE - 0.5
    assert result.scores["fluency"] < score(sample_measurement).scores["fluency"] - 0.5


def test_a_long_silence_changes_no_word_and_lowers_only_fluency(sample_sound, sample_measurement):
    pause = max(sample_measurement.analysis.pauses, key=lambda pause: pause.duration)
    result, before = (
        score_sound(np.insert(sample_sound, round((pause.start + 0.1) * SAMPLE_RATE), quiet(10))),
        score(sample_measurement),
    )
    assert words(result) == words(before)
    assert result.scores["fluency"] < before.scores["fluency"] - 0.5
    for name in ("intonation", "rhythm"):
        assert result.scores[name] == pytest.approx(before.scores[name], abs=0.3)


def test_audio_that_the_file_lost_is_no_pause(sample_sound):
    sound = sample_sound.copy()
    seconds(sound, 5.5, 7)[:] = 0
    result = score(measure(Recording(sound, gaps=((5.5, 7.0),))))
    assert ignored(result) == {"lost_audio": [(5.5, 7.0)]}
    assert max(pause.duration for pause in result.measurement.analysis.pauses) < 0.8


def test_nothing_counts_before_the_answer_starts(sample_sound, sample_measurement):
    start = next(word.start for word in sample_measurement.analysis.words if word.text == "when") - 0.1
    result = score_sound(sample_sound, task=Task(answer_starts_at=start))
    assert words(result)[:3] == ["when", "i", "get"]
    assert list(ignored(result)) == ["before_answer"]


def test_an_answer_that_would_start_after_the_end_is_missing(sample_sound):
    assert score_sound(seconds(sample_sound, 0, 3), task=Task(answer_starts_at=60)).verdict.code == "no_answer"


def test_research_analyses_keep_every_voice(sample_sound, examiner):
    analysis = analyse(Recording(np.r_[examiner, quiet(0.6), seconds(sample_sound, 9, 17)])).analysis
    assert (analysis.ignored, analysis.words[0].start < 1) == ((), True)


@pytest.mark.parametrize("slower", [2, 3])
def test_speech_at_the_wrong_sample_rate_is_refused(slower, sample_sound):
    assert score_sound(resample(seconds(sample_sound, 0, 5), 1, slower)).verdict.code == "wrong_sample_rate"
