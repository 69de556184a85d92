import numpy as np

from prosody_core.analysis import recognition
from prosody_core.analysis.answer import measure_answer
from prosody_core.analysis.recognition import Measuring
from prosody_core.audio.recording import Recording
from prosody_core.speech.recogniser import Recogniser
from prosody_core.training.backgrounds import mix_under
from tests.sounds import another_voice, quiet, seconds


def test_the_words_are_the_same_however_many_windows_wait(sample_sound, monkeypatch):
    # Each copy opens a window of its own.
    recording = Recording(np.tile(np.r_[seconds(sample_sound, 0, 6), quiet(1)], 3))
    together = Measuring(recording).with_words
    monkeypatch.setattr(recognition, "BATCH_WINDOWS", 2)
    in_batches = Measuring(recording).with_words
    assert [bool(window.spoken) for window in together.windows] == [True] * 3
    assert in_batches.spoken == together.spoken


def test_words_are_not_recognised_until_background_talk_is_muted(sample_sound, monkeypatch):
    calls, recognise = [], Recogniser.recognise
    monkeypatch.setattr(
        Recogniser, "recognise", lambda *args, **options: calls.append(1) or recognise(*args, **options)
    )
    speech = np.r_[seconds(sample_sound, 0, 4.2), quiet(2), seconds(sample_sound, 4.2, 9.2)]
    acoustics = measure_answer(
        Recording(mix_under(speech, another_voice(sample_sound), np.random.default_rng(1), below_db=12))
    )
    assert {each.kind for each in acoustics.ignored} == {"background_talk"}
    assert acoustics.spoken
    assert len(calls) == 1
