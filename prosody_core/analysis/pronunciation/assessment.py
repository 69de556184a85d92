"""Accuracies and stress errors for the words and phones of an analysis."""

from dataclasses import replace

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.pronunciation.inputs import CONSONANT, PhoneInputs, describe_phones
from prosody_core.analysis.pronunciation.network import Ensemble, Predictions, shipped_ensemble
from prosody_core.analysis.types import UNCLEAR, Analysis, Phone, Word
from prosody_core.speech.phones import PHONES, VOWELS

# Each threshold was set on speechocean762's training speakers, judged by networks that had not heard them.
STRESS_ERROR_PROBABILITY = 0.8
_REPLACED_BELOW_ACCURACY = 2.0
_SURE_PROBABILITY = 0.5
"""The phone head's and the networks' mean probability of the phone that is named as said instead."""
_BEST_UNCLEAR_ACCURACY = 5.0
"""A word that could not be made out was not well said, whatever its sounds were like."""


def assess_pronunciation(analysis: Analysis, acoustics: Acoustics, ensemble: Ensemble | None = None) -> Analysis:
    """The analysis with its words and phones judged. It may have been judged before.

    For a training speaker, pass `shipped_ensemble().without(speaker)` to judge as a stranger would be judged.
    """
    if not analysis.words:
        return analysis
    ensemble = ensemble or shipped_ensemble()
    inputs = describe_phones(analysis, acoustics, ensemble.basis)
    predictions = ensemble.predict(inputs)
    phones = _judge_phones(analysis, inputs, predictions)
    judged = dict(zip(analysis.phones, phones, strict=True))
    return replace(
        analysis,
        words=_judge_words(analysis, inputs, predictions),
        phones=phones,
        syllables=tuple(replace(each, nucleus=judged[each.nucleus]) for each in analysis.syllables),
    )


def _judge_phones(analysis: Analysis, inputs: PhoneInputs, predictions: Predictions) -> tuple[Phone, ...]:
    accuracies = predictions.marks[:, 0].astype(float).round(1)
    # Where a vowel is heard in a consonant's place, or the reverse, the phone was left out and not replaced.
    other_class = (inputs.stress == CONSONANT)[:, None] == (np.arange(len(PHONES)) < len(VOWELS))
    rivals = np.where(inputs.accepted | other_class, 0, (inputs.heard + predictions.said) / 2)
    # Outside a supplied text nobody knows which phone was meant, so none is surely another.
    in_text = np.array([word.in_text for word in analysis.words])[inputs.word]
    replaced = in_text & (accuracies < _REPLACED_BELOW_ACCURACY) & (rivals.max(axis=1) >= _SURE_PROBABILITY)
    return tuple(
        # The phones of an unclear word are guesses, so there is nothing to judge them against.
        replace(phone, accuracy=None, sounds_like=None)
        if analysis.words[phone.word].text == UNCLEAR
        else replace(phone, accuracy=accuracy, sounds_like=PHONES[rival] if is_replaced else None)
        for phone, accuracy, rival, is_replaced in zip(
            analysis.phones, accuracies.tolist(), rivals.argmax(axis=1), replaced, strict=True
        )
    )


def _judge_words(analysis: Analysis, inputs: PhoneInputs, predictions: Predictions) -> tuple[Word, ...]:
    def by_word(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.astype(float), inputs.word_starts)

    marks = by_word(predictions.marks) / np.bincount(inputs.word)[:, None]
    has_stress = (by_word(inputs.stress != CONSONANT) > 1) & (by_word(inputs.may_be_stressed) > 0)
    misplaced = by_word(predictions.stressed * ~inputs.may_be_stressed).round(3)
    words = []
    for word, (_, accuracy, clarity, *_), judged, probability in zip(
        analysis.words, marks.tolist(), has_stress, misplaced.tolist(), strict=True
    ):
        words.append(
            replace(
                word,
                accuracy=round(min(accuracy, _BEST_UNCLEAR_ACCURACY) if word.text == UNCLEAR else accuracy, 1),
                stress_error=probability >= STRESS_ERROR_PROBABILITY if judged else None,
                stress_error_probability=probability if judged else None,
                clarity=round(clarity, 2),
            )
        )
    return tuple(words)
