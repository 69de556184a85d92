"""An answer against its task: the prompt, a passage, a transcript and the time that it should take."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prosody_core.analysis.answer import measure_answer
from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.screening.connected_speech import is_disconnected
from prosody_core.analysis.words.following import words_of
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.errors import InputError, Notice
from prosody_core.pipeline import measure, score
from prosody_core.result import Measurement
from prosody_core.task import Task
from tests.scripted import Say, script
from tests.sounds import another_voice, flags, ignored, quiet, score_sound, seconds, words

OTHER_TEXT = "Seven purple giraffes juggled quickly beside the enormous volcanoes, and nobody in the village noticed."


@pytest.fixture(scope="module")
def against(sample_sound):
    """The sample's result for some texts, without running the speech model again."""
    acoustics = measure_answer(Recording(sample_sound))
    return lambda transcript=None, **task: score(
        Measurement.of(analyse_acoustics(acoustics, transcript=transcript, task=Task(**task)))
    )


@pytest.fixture(scope="module")
def sentences(sample_sound, sample_measurement, sample_text):
    """The sound and the text of each of the sample's four sentences."""
    starts = [word.start - 0.1 for word in sample_measurement.analysis.words if word.text in ("it", "when", "then")]
    sounds = [seconds(sample_sound, start, end) for start, end in zip([0, *starts], [*starts, 99], strict=True)]
    return list(zip(sounds, [f"{text}." for text in sample_text.strip(". \n").split(". ")], strict=True))


def miscues(result):
    return [(miscue.kind, miscue.expected, miscue.said) for miscue in result.measurement.analysis.miscues]


def test_a_true_reading_has_no_miscues(against, sample_text):
    result = against(passage=sample_text)
    assert (miscues(result), result.verdict.completeness, flags(result)) == ([], 1, set())
    assert against().to_dict()["miscues"] is None


def test_each_kind_of_miscue_is_reported(against, sample_text):
    passage = (
        sample_text.replace("library", "hospital").replace("free table", "free wooden table").replace("short ", "")
    )
    result = against(passage=passage)
    assert miscues(result) == [
        ("substitution", "hospital", "library"),
        ("omission", "wooden", None),
        ("insertion", None, "short"),
    ]
    assert words(result) == words(against())
    assert result.verdict.completeness == pytest.approx(1 - 2 / len(words_of(passage)), abs=0.001)


@pytest.mark.parametrize("read", [(0, 1), (0, 2, 3), (3,)])
def test_lines_that_were_not_read_are_omissions(read, sentences, sample_text):
    result = score_sound(np.concatenate([sentences[at][0] for at in read]), task=Task(passage=sample_text))
    said = [token.text for at in read for token in words_of(sentences[at][1])]
    share = len(said) / len(words_of(sample_text))
    assert words(result) == said
    assert {kind for kind, *_ in miscues(result)} == {"omission"}
    assert result.verdict.completeness == pytest.approx(share, abs=0.001)
    assert result.verdict.credit == pytest.approx(share * result.scores["delivery"], abs=0.02)
    assert "incomplete" in flags(result)


@pytest.mark.parametrize("start", [1.1, 5.0, 10.3])
def test_words_that_the_file_lost_are_no_omissions(start, sample_sound, sample_text):
    sound = sample_sound.copy()
    seconds(sound, start, start + 3)[:] = 0
    result = score(measure(Recording(sound, gaps=((start, start + 3),)), task=Task(passage=sample_text)))
    assert result.verdict.completeness == 1


@pytest.mark.parametrize("lost", [(), (Notice("missing_audio", ""),)])
@pytest.mark.parametrize("has_passage", [True, False])
def test_a_little_that_a_file_may_have_cut_off_is_flagged(lost, has_passage, sample_sound, sample_text):
    task = Task(passage=sample_text) if has_passage else Task(expected_seconds=len(sample_sound) / SAMPLE_RATE * 1.2)
    result = score(measure(Recording(sample_sound[: -round(1.5 * SAMPLE_RATE)], flags=lost), task=task))
    assert 0.8 < result.verdict.completeness < 1
    assert ("incomplete" in flags(result)) == bool(lost)


def test_a_misreading_far_from_a_loss_is_not_put_down_to_it(sample_sound, sample_text):
    lossy = Recording(sample_sound, flags=(Notice("missing_audio", ""),))
    result = score(measure(lossy, task=Task(passage=f"Purple {sample_text}")))
    assert (result.verdict.completeness < 1, flags(result)) == (True, {"missing_audio"})


def test_a_refusal_keeps_the_flags_of_its_file():
    result = score(measure(Recording(quiet(3), flags=(Notice("unfinished_file", ""),))))
    assert (result.verdict.code, flags(result)) == ("silent", {"unfinished_file"})


def test_a_restart_is_no_miscue(sentences):
    (first, _), (second, _) = sentences[:2]
    passage = " ".join(text for _, text in sentences[:2])
    result = score_sound(np.r_[first, seconds(second, 0, 1.6), quiet(0.4), second], task=Task(passage=passage))
    assert (miscues(result), result.verdict.completeness) == ([], 1)


def test_another_passage_is_off_task(against):
    result = against(passage=OTHER_TEXT)
    assert (result.verdict.code, words(result)) == ("off_task", words(against()))


def test_a_speech_after_the_passage_is_not_scored(against, sentences):
    result = against(passage=" ".join(text for _, text in sentences[:2]))
    assert result.verdict.completeness == 1
    assert result.measurement.features.speech_seconds < 0.6 * against().measurement.features.speech_seconds


def test_a_passage_that_is_played_and_then_repeated_counts_from_the_repeat(sentences):
    sound, text = sentences[2]
    result = score_sound(np.r_[another_voice(sound), quiet(1), seconds(sound, 0, 1.3)], task=Task(passage=text))
    assert list(ignored(result)) == ["prompt"]
    assert result.verdict.completeness < 0.6


def test_a_short_repeat_item_is_complete_in_a_long_recording(sentences):
    task = Task(prompt="Repeat after me: when I get tired.", passage="When I get tired")
    result = score_sound(np.r_[quiet(2), seconds(sentences[2][0], 0, 1.35), quiet(20)], task=task)
    assert (result.verdict.completeness, miscues(result)) == (1, [])


def test_the_prompt_alone_is_no_answer(sentences):
    sound, text = sentences[0]
    assert score_sound(np.r_[sound, quiet(1), sound], task=Task(prompt=text)).verdict.code == "no_answer"


def test_the_prompt_read_back_earns_nothing(sample_sound, sentences):
    result = score_sound(sample_sound, task=Task(prompt=sentences[0][1]))
    assert (words(result)[:3], list(ignored(result))) == (["it", "is", "quiet"], ["prompt"])


@pytest.mark.parametrize(("voice", "is_pause"), [(lambda sound: sound, True), (another_voice, False)])
def test_only_somebody_else_can_stop_the_clock_with_the_prompt(voice, is_pause, sentences):
    sound = np.r_[sentences[0][0], voice(sentences[2][0]), quiet(0.2), sentences[1][0]]
    result = score_sound(sound, task=Task(prompt=sentences[2][1]))
    assert "tired" not in words(result)
    assert (max(pause.duration for pause in result.measurement.analysis.pauses) > 3) == is_pause


def test_an_answer_may_open_with_the_questions_words(sample_sound):
    assert ignored(score_sound(sample_sound, task=Task(prompt="What do you think the best place to study is?"))) == {}


def test_half_a_transcript_costs_nothing_and_is_flagged(against, sample_text):
    half, whole = against(sample_text[: sample_text.index("When")]), against(sample_text)
    assert (words(half), flags(half)) == (words(whole), {"partial_transcript"})
    assert half.scores == pytest.approx(whole.scores, abs=0.05)


@settings(max_examples=15)
@given(st.data())
def test_no_text_adds_a_word_or_raises_a_score(against, sample_text, data):
    tokens = sample_text.split()
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(tokens)))
        strangers = data.draw(st.lists(st.sampled_from(["giraffes", "volcanoes", "juggled", "purple"]), max_size=5))
        tokens[start : start + data.draw(st.integers(0, 12))] = strangers
    result = against(**{data.draw(st.sampled_from(["transcript", "passage"])): " ".join(tokens)})
    assert words(result) == words(against())
    assert "giraffes" not in result.measurement.analysis.transcript
    if result.scores and not result.measurement.analysis.asides:
        assert result.scores["delivery"] <= against().scores["delivery"] + 0.1


def test_stopping_early_loses_credit(against, sample_sound):
    cut = score_sound(np.r_[seconds(sample_sound, 0, 7), quiet(38)])
    assert cut.verdict.credit < against().verdict.credit - 1
    assert "incomplete" in flags(cut)


def test_somebody_else_cannot_fill_the_time(sample_sound):
    sound = np.r_[seconds(sample_sound, 0, 9), quiet(1), another_voice(seconds(sample_sound, 9, 12)), quiet(20)]
    assert (
        score_sound(sound).verdict.completeness
        <= score_sound(np.r_[seconds(sample_sound, 0, 9), quiet(24)]).verdict.completeness + 0.03
    )


def test_quiet_at_each_end_of_a_short_clip_is_complete(sample_sound):
    assert score_sound(np.r_[quiet(4), seconds(sample_sound, 0, 3.5), quiet(4)]).verdict.completeness == 1


@pytest.mark.parametrize(("expected", "completeness"), [(15, 1), (20, 1), (60, 0.34)])
def test_completeness_against_the_expected_length(expected, completeness, against):
    assert against(expected_seconds=expected).verdict.completeness == pytest.approx(completeness, abs=0.03)


@pytest.mark.parametrize(
    "fields",
    [{"expected_seconds": 0}, {"expected_seconds": float("nan")}, {"answer_starts_at": -1}, {"passage": "a" * 20_001}],
)
def test_a_task_out_of_range_is_refused(fields):
    with pytest.raises(InputError):
        Task(**fields)


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("i think that it is very important for me to go to the park with my friends because we can play", False),
        ("yeah so i i want go to china because my my friend he is live in there and it very nice", False),
        ("zero three five one", False),
        ("four nine two two eight one seven three zero five six nine four one", True),
        ("the of walk a the because window to is and quiet in my the tired for it hours the i a of short the", True),
        ("the blorpy snarfle was grumped by a zindle and the florps drimbled under the crandly moof", True),
    ],
)
def test_wording_that_is_not_connected_speech(text, flagged):
    analysis = script(*map(Say, text.split()))
    assert (
        is_disconnected(replace(analysis, words=tuple(replace(word, confidence=0.8) for word in analysis.words)))
        == flagged
    )
