from dataclasses import replace

import pytest

from prosody_core.analysis.types import Phone
from prosody_core.features.metrics import compute_metrics
from tests.scripted import Say, script

BY_HAND = {
    "word_accuracy": (10 + 6.5 + 3) / 3,
    "vowel_accuracy": (10 + 7 + 4) / 3,
    "consonant_accuracy": 2,
    "poorly_said_word_share": (0 + 0.25 + 1) / 3,
    "stress_errors_per_word": (0.1 + 0.7) / 2,
    # The last word has two phones, and so counts twice.
    "sound_clarity": (9 + 7 + 2 * 4) / 4,
}


def test_against_an_example_worked_out_by_hand():
    analysis = script(Say(), Say(), Say())
    judgements = ((10, None, 9), (6.5, 0.1, 7), (3, 0.7, 4))
    words = tuple(
        replace(word, accuracy=accuracy, stress_error_probability=stress, clarity=clarity)
        for word, (accuracy, stress, clarity) in zip(analysis.words, judgements, strict=True)
    )
    first, second, third = (
        replace(each, accuracy=mark) for each, mark in zip(analysis.phones, (10, 7, 4), strict=True)
    )
    consonant = Phone(words[2].start, third.start, "K", 2, accuracy=2)
    metrics = compute_metrics(replace(analysis, words=words, phones=(first, second, consonant, third)))
    assert {name: metrics[name] for name in BY_HAND} == pytest.approx(BY_HAND)


def test_an_analysis_from_before_accuracies_has_none_of_these_metrics():
    metrics = compute_metrics(script(Say(), Say(), Say("")))
    assert {metrics[name] for name in BY_HAND} == {None}
