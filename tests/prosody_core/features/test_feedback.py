import numpy as np
import pytest

from prosody_core.analysis.types import UNCLEAR
from prosody_core.features.feedback import MOST_REMARKS, give_feedback
from tests.scripted import Say, Um, Wait, script


def talk(count=16, seconds=0.22, *, lift=4, short_vowel=0.05):
    strong, weak = Say("cat", seconds, 0.12, semitones=lift), Say("the", seconds, short_vowel)
    return [strong, weak] * (count // 2)


def codes(*steps):
    return [remark.code for remark in give_feedback(script(*steps))]


def test_a_pause_inside_a_phrase_is_named_with_its_time():
    (remark,) = give_feedback(script(*talk(4, 0.25), Wait(1.8, within_phrase=True), *talk(4), margin=82))
    assert (remark.start, remark.end) == (83, 84.8)
    assert remark.message.startswith('A 1.8 s pause inside a phrase at 1:23, after "the".')


def test_ordinary_speech_draws_only_praise():
    steps = (*talk(), Wait(1.2), *talk(20), Wait(0.8), Um(), *talk(), Wait(0.3, within_phrase=True), *talk())
    assert [remark.message for remark in give_feedback(script(*steps))] == [
        "Smooth from 0:05 to 0:10: 20 words with no hesitation."
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], []),
        ([Say(), Wait(2.5), Say()], ["long_silence"]),
        ([Um(), Say()] * 3, ["many_fillers"]),
        ([Um(), Say(seconds=6)] * 3, []),
        ([Say(abandoned=True), Say()] * 3, ["many_repeats"]),
        (talk(lift=1), ["flat_pitch"]),
        (talk(8, lift=0), []),
        (talk(seconds=0.5), ["slow"]),
        (talk(seconds=0.13), ["rushed"]),
        (talk(short_vowel=0.11), ["even_rhythm"]),
        ([Say(vowel=0.04, semitones=level) for level in (0, 4) * 8], ["smooth_stretch"]),
        ([Say("cat.", tone="H-H%")] * 3, ["rising_statements"]),
        ([Say("cat?", tone="H-H%")] * 3, []),
        ([Say("cat.", tone="H-H%")] * 3 + [Say("cat.", tone="L-L%")] * 4, []),
    ],
)
def test_a_remark_needs_clear_evidence(steps, expected):
    assert codes(*steps) == expected


def test_a_whisper_is_not_called_flat():
    assert "flat_pitch" not in codes(*talk(lift=np.nan))


def test_a_poor_answer_gets_a_few_varied_remarks_in_time_order():
    hesitant = [Say(), Wait(1, within_phrase=True), Um(), Say(), Wait(3)] * 8
    remarks = give_feedback(script(*talk(lift=0), Wait(1), *hesitant, *talk()))
    assert len(remarks) == len({remark.code for remark in remarks}) == MOST_REMARKS
    assert [remark.start for remark in remarks] == sorted(remark.start for remark in remarks)


def test_a_word_that_was_not_recognised_is_neither_quoted_nor_praised():
    (remark,) = give_feedback(script(*talk(), Say(UNCLEAR), Wait(1, within_phrase=True), Say()))
    assert UNCLEAR not in remark.message
