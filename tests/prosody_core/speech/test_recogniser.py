import numpy as np
import pytest

from prosody_core.analysis.recognition import load_speech_model
from prosody_core.audio.recording import SAMPLE_RATE

SECONDS = [(0, 1), (0, 7), (3, 6)]


@pytest.fixture(scope="module")
def recogniser():
    return load_speech_model()[2]


@pytest.fixture(scope="module")
def memories(recogniser, sample_sound):
    encoder = load_speech_model()[0]
    sounds = [sample_sound[start * SAMPLE_RATE : end * SAMPLE_RATE] for start, end in SECONDS]
    return [recogniser.project(encoder.encode(sound).output) for sound in sounds]


def test_a_window_is_recognised_alike_alone_and_with_others(recogniser, memories):
    syllables = [4 * (end - start) for start, end in SECONDS]
    together = recogniser.recognise(memories, syllables=syllables)
    assert "the best place to study" in together[1].text
    for memory, count, recognition in zip(memories, syllables, together, strict=True):
        (alone,) = recogniser.recognise([memory], syllables=[count])
        assert alone.text == recognition.text
        assert alone.english == pytest.approx(recognition.english, abs=0.01)
        np.testing.assert_allclose(alone.log_probabilities, recognition.log_probabilities, atol=0.1)


def test_decoding_stops_at_a_limit_set_by_the_syllables(recogniser, memories):
    cut_short, whole = recogniser.recognise([memories[1]] * 2, syllables=[1, 28])
    assert len(cut_short.log_probabilities) == 10 < len(whole.log_probabilities)


def test_any_number_of_excerpts_get_their_own_language(recogniser, memories):
    speech, padding = memories[1].excerpt(slice(0, 200)), memories[1].excerpt(slice(400, None))
    languages = recogniser.identify_languages([speech, padding] * 9)
    assert len(languages) == 18
    assert min(language.english for language in languages[::2]) > max(0.9, languages[-1].english)
    assert recogniser.identify_languages([]) == []
