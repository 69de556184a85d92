from dataclasses import replace

import pytest

from prosody_core.analysis.screening.notices import NOT_ENGLISH
from prosody_core.states.mood import find_mood
from prosody_core.states.utterances import split_utterances
from tests.prosody_core.states.builders import spoken

FALL = (1, 2, 1, 0, -4)
RISE = (0, 0, -1, -1, 7)


def moods(*parts):
    return [find_mood(utterance) for utterance in split_utterances(spoken(*parts))]


@pytest.mark.parametrize(
    ("text", "tune", "form"),
    [
        ("You like cats.", RISE, "declarative"),
        ("A vector", RISE, "declarative"),
        ("You like cats?", FALL, "declarative"),
        ("A what", RISE, "declarative"),
        ("Is it a vector", FALL, "yes_no"),
        ("Well, do you like cats.", FALL, "yes_no"),
        ("Does John know?", FALL, "yes_no"),
        ("Don't you like it", FALL, "yes_no"),
        ("What is a vector", FALL, "wh"),
        ("So what's a vector", FALL, "wh"),
        ("How many cats do you have", FALL, "wh"),
        ("In which year did it open?", FALL, "wh"),
        ("Who told you?", FALL, "wh"),
        ("How about lunch", FALL, "wh"),
        ("Why?", FALL, "wh"),
        ("If it rains, what do you do?", FALL, "wh"),
        ("I see. Do you like it", FALL, "yes_no"),
        ("Take the bus", RISE, "declarative"),
        ("It's a vector, isn't it", FALL, "tag"),
        ("You don't like it, do you?", FALL, "tag"),
        ("It's a vector, right", RISE, "tag"),
        ("Is it a vector or a scalar", FALL, "alternative"),
        ("Tea or coffee?", FALL, "alternative"),
        ("Huh", RISE, "particle"),
        ("Pardon?", RISE, "particle"),
        ("", RISE, "particle"),
    ],
)
def test_question_forms(text, tune, form):
    assert moods((text, tune)) == [("interrogative", form)]


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ("You like cats.", "declarative"),
        ("When I was young we had cats.", "declarative"),
        ("What I like is tea.", "declarative"),
        ("What I'm having is tea.", "declarative"),
        ("Which is nice.", "declarative"),
        ("Is a big city.", "declarative"),
        ("I take tea or coffee.", "declarative"),
        ("Help is coming.", "declarative"),
        ("That is right.", "declarative"),
        ("Close the door.", "imperative"),
        ("Please have a seat.", "imperative"),
        ("Do your homework.", "imperative"),
        ("Don't go.", "imperative"),
        ("Let's start.", "imperative"),
        ("What a day!", "other"),
        ("Oh, okay.", "other"),
        ("", "other"),
    ],
)
def test_moods_on_a_falling_tune(text, mood):
    assert moods((text, FALL)) == [(mood, None)]


def test_a_rise_before_a_hesitation_is_no_question():
    assert moods(("My oldest dog", RISE), 0.8, ("is the best one.", FALL)) == [("declarative", None)] * 2


def test_a_long_statement_needs_more_than_a_rise():
    text = "You went all the way there to see my old cat"
    assert moods((text + ".", RISE)) == [("declarative", None)]
    assert moods((text + "?", RISE)) == [("interrogative", "declarative")]


def test_a_fall_rise_is_no_question():
    assert moods(("You like cats", (0, 0, 0, 0, 0, 0, 5, -3, -4, -1))) == [("declarative", None)]


@pytest.mark.parametrize(("tune", "mood"), [(FALL, "other"), (RISE, "interrogative")])
def test_words_invented_for_another_language_are_not_used(tune, mood):
    [utterance] = split_utterances(replace(spoken(("Do you like it?", tune)), refusal=NOT_ENGLISH))
    assert (utterance.text, find_mood(utterance)) == ("", (mood, None))


@pytest.mark.parametrize(
    ("text", "confidence", "is_hum"), [("oh oh oh", 1.0, True), ("I", 0.05, True), ("I", 0.8, False)]
)
def test_a_hum_is_one_whatever_the_recogniser_makes_of_it(text, confidence, is_hum):
    analysis = spoken((text, FALL))
    analysis = replace(analysis, words=tuple(replace(word, confidence=confidence) for word in analysis.words))
    assert split_utterances(analysis)[0].is_hum is is_hum


def test_utterances_end_at_long_pauses_and_at_short_ones_after_a_sentence():
    analysis = spoken(0.4, ("I see.", FALL), 0.2, ("You like", FALL), 0.3, ("cats?", RISE), 0.7, ("", FALL), 1)
    utterances = split_utterances(analysis)
    assert [one.text for one in utterances] == ["i see.", "you like cats?", ""]
    assert [time for one in utterances for time in (one.start, one.end)] == pytest.approx([0.4, 1, 1.2, 2.4, 3.1, 3.4])


def test_silence_has_no_utterances():
    assert split_utterances(spoken(2)) == []
