import re
from dataclasses import replace

import numpy as np
import pytest

from prosody_core.analysis.types import UNCLEAR, Ignored, Phone
from prosody_core.errors import Notice
from prosody_core.features.feedback.advice import MOST_REMARKS, advise
from prosody_core.model.scores import SUBSCORES
from prosody_core.training import tunes
from tests.scripted import Say, Um, Wait, script, with_text


def talk(count=16, seconds=0.22, *, lift=4, short_vowel=0.05):
    strong, weak = Say("cat", seconds, 0.12, semitones=lift), Say("the", seconds, short_vowel)
    return [strong, weak] * (count // 2)


def give_feedback(analysis):
    return advise(analysis).remarks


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


def test_another_language_is_not_called_a_silence():
    analysis = script(Say(), Wait(4), Say())
    (pause,) = analysis.pauses
    foreign = replace(analysis, ignored=(Ignored(pause.start + 0.2, pause.end - 0.2, "other_language"),))
    assert [remark.code for remark in give_feedback(foreign)] == ["other_language"]


def test_a_whisper_is_not_called_flat():
    assert "flat_pitch" not in codes(*talk(lift=np.nan))


@pytest.mark.parametrize(("text", "confidence"), [(UNCLEAR, None), ("seetian", 0.9), ("th", 0.9), ("cat", 0.2)])
def test_only_a_real_word_that_the_sound_bears_out_is_quoted(text, confidence):
    analysis = script(Say(text), Wait(1, within_phrase=True), Say())
    (remark,) = give_feedback(judged(analysis, 0, confidence=confidence))
    assert '"' not in remark.message


def test_a_stretch_with_an_unrecognised_word_is_not_praised():
    assert codes(*talk(), Say(UNCLEAR)) == []


def judged(analysis, index, **judgements):
    words = list(analysis.words)
    words[index] = replace(words[index], **judgements)
    return replace(analysis, words=tuple(words))


def messages(analysis):
    return [remark.message for remark in give_feedback(analysis)]


def test_a_word_is_named_as_wrong_only_with_the_text_and_a_low_accuracy():
    analysis = script(Say("think"))
    assert messages(with_text(judged(analysis, 0, accuracy=3))) == [
        'The word "think" at 0:01 was hard to understand. Look up how it sounds, and say it again.'
    ]
    assert messages(judged(analysis, 0, accuracy=3)) == messages(with_text(judged(analysis, 0, accuracy=5))) == []


def test_the_sound_said_instead_is_named_by_a_key_word():
    analysis = with_text(judged(script(Say("think")), 0, accuracy=3))
    analysis = replace(analysis, phones=(Phone(1, 1.1, "TH", 0, accuracy=1, sounds_like="S"), *analysis.phones))
    assert messages(analysis) == ['In "think" at 0:01, the "th" of "thin" came out like the "s" of "see".']


def test_stress_is_only_a_hint_about_a_word_that_is_surely_wrong():
    analysis = with_text(script(Say("hotel", lexical_stress=0), Say("")))
    assert "stress on its second syllable" in messages(judged(analysis, 0, accuracy=3, stress_error=True))[0]
    assert messages(judged(analysis, 0, accuracy=9, stress_error=True)) == []


@pytest.mark.parametrize(("clarity", "expected"), [(4.5, ["unclear_stretch"]), (7, ["smooth_stretch"])])
def test_without_the_text_a_whole_stretch_may_be_called_unclear(clarity, expected):
    analysis = script(*talk())
    analysis = replace(analysis, words=tuple(replace(word, clarity=clarity) for word in analysis.words))
    assert [remark.code for remark in give_feedback(analysis)] == expected


@pytest.fixture
def poor_answer():
    hesitant = [Say(), Wait(1, within_phrase=True), Um(), Say(), Wait(3)] * 8
    steps = (*talk(lift=0), Wait(1), *hesitant, *talk(short_vowel=0.11), Wait(1), *talk())
    return with_text(judged(script(*steps), 17, accuracy=2))


def test_a_poor_answer_gets_examples_of_all_four_subscores_in_time_order(poor_answer):
    remarks = give_feedback(poor_answer)
    assert {remark.subscore for remark in remarks} == set(SUBSCORES)
    assert len(remarks) == len({remark.code for remark in remarks}) <= MOST_REMARKS
    assert [remark.start for remark in remarks] == sorted(remark.start for remark in remarks)
    assert not re.search(r"[LH]%|_|semitone", " ".join(remark.message for remark in remarks))


def test_the_summary_has_the_best_subscore_and_the_two_lowest(poor_answer):
    advice = advise(poor_answer, {"fluency": 0.4, "intonation": 0.5, "rhythm": 0.6, "pronunciation": 0.8})
    assert advice.strength == "Your words are clear and easy to understand."
    assert advice.practise == (
        "Finish each phrase before you pause.",
        "Let your voice rise and fall on the important words.",
    )


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        ({}, "Keep speaking for the whole time."),
        ({"miscues": ()}, "Read every word of the passage."),
        ({"flags": (Notice("missing_audio", ""),)}, "Finish each phrase before you pause."),
    ],
)
def test_an_unfinished_task_is_the_first_thing_to_practise_unless_the_file_lost_sound(poor_answer, changes, first):
    advice = advise(replace(poor_answer, completeness=0.5, **changes), {"fluency": 0.4, "intonation": 0.5})
    assert advice.practise[0] == first and len(advice.practise) == 2


def test_words_are_not_called_clear_for_a_middling_pronunciation():
    assert "clear" not in advise(script(*talk()), {"rhythm": 0.72, "pronunciation": 0.75}).strength


def test_a_poor_subscore_is_no_strength_even_if_it_is_the_best(poor_answer):
    advice = advise(poor_answer, {"fluency": 0.2, "intonation": 0.3, "rhythm": 0.4, "pronunciation": 0.4})
    assert advice.strength is None and len(advice.practise) == 2


def test_a_low_subscore_is_practised_even_where_no_moment_shows_it():
    advice = advise(script(*talk()), {"fluency": 0.9, "pronunciation": 0.5})
    assert advice.practise == ("Say every sound of each word clearly, the last ones too.",)


def test_a_native_is_only_praised_and_an_upside_down_tune_draws_an_example(sample_measurement):
    native = sample_measurement.analysis
    advice = advise(native, dict.fromkeys(SUBSCORES, 0.92))
    assert advice.strength and not advice.practise
    assert [remark.code for remark in advice.remarks] in (["smooth_stretch"], ["clear_word"])
    remarks = advise(replace(native, pitch=tunes.inverted(native.pitch)), {"intonation": 0.6}).remarks
    assert "key_word_not_lifted" in [remark.code for remark in remarks]
