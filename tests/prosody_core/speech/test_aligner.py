import numpy as np
import pytest

from prosody_core.speech.aligner import align
from prosody_core.speech.phones import CLASSES, SILENCE, classes_of
from prosody_core.text.transcript import tokenise


def aligned(transcript, said):
    """Against ideal scores: each phone of `said` takes 9 steps, `_` is 10 of silence and `~` 30 of hesitation."""
    classes, hesitation = [], []
    for symbol in said.split():
        steps = {"_": [SILENCE] * 10, "~": [classes_of("ER")[1]] * 30}.get(symbol) or np.repeat(
            classes_of(symbol), 3
        ).tolist()
        classes += steps
        hesitation += [0.0 if symbol == "~" else -6.0] * len(steps)
    tokens = tokenise(transcript)
    words = align(tokens, np.where(np.eye(CLASSES)[classes], 0, -12.0), np.array(hesitation))
    return [(tokens[word.place].text, word.phones[0].start, word.phones[-1].end) for word in words]


def test_words_get_their_times():
    assert aligned("big cats", "_ B IH G _ K AE T S _") == [("big", 10, 37), ("cats", 47, 83)]


def test_any_pronunciation_will_do():
    assert aligned("either", "IY DH ER") == aligned("either", "AY DH ER") == [("either", 0, 27)]


@pytest.mark.parametrize("transcript", ["big enormous cats", "big cats " * 8])
def test_words_that_were_not_said_are_dropped(transcript):
    assert [text for text, *_ in aligned(transcript, "_ B IH G _ K AE T S _")] == ["big", "cats"]


def test_a_repeat_that_the_transcript_lacks_is_found():
    assert [text for text, *_ in aligned("big cats", "B IH G _ B IH G K AE T S")] == ["big", "big", "cats"]


def test_a_filler_takes_the_whole_hesitation():
    assert aligned("big, um, cats", "B IH G ~ K AE T S")[1] == ("um", 27, 57)


def test_speech_that_the_transcript_lacks_stretches_no_word():
    assert aligned("big cats", "B IH G _ M UW N _ K AE T S") == [("big", 0, 27), ("cats", 74, 110)]
