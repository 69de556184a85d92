"""Whether a word of a supplied text was really said where the aligner put it.

The aligner can force any word onto any sound, and the recogniser mishears accented words. A small network weighs the
two against each other, and against how well the recogniser understands this speaker nearby.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Span
from prosody_core.analysis.words.spoken import Spoken, TimedPhone
from prosody_core.network import shipped_network, sigmoid
from prosody_core.text.function_words import FUNCTION_WORDS

WEIGHTS_FILE = "word-verifier.safetensors"

_NEARBY_SECONDS = 4.0
_SLACK_SECONDS = 0.04
_SQUEEZED_SECONDS = 0.035
"""A phone this short has the least time that the aligner can give it."""
_MISFIT = -2.5


def overlap_seconds(one: Span, other: Span) -> float:
    return max(0.0, min(one.end, other.end) - max(one.start, other.start))


def was_recognised(word: Spoken, recognised: Sequence[Spoken]) -> bool:
    """Whether the recogniser gave the same word, or the same sounds, at the same time."""
    same_time = (other for other in recognised if overlap_seconds(word, other) > min(word.duration, other.duration) / 2)
    return any(
        other.text == word.text or (other.text != UNCLEAR and _symbols(other.phones) == _symbols(word.phones))
        for other in same_time
    )


def phone_agreement(word: Spoken, recognised: Sequence[Spoken]) -> float:
    """How alike its phones are, from 0 to 1, to those of the recognised words at the same time."""
    return SequenceMatcher(None, _symbols(word.phones), _symbols(_phones_during(word, recognised))).ratio()


def describe_word(word: Spoken, aligned: Sequence[Spoken], recognised: Sequence[Spoken]) -> list[float]:
    """The network's inputs. In `aligned` and `recognised`, the words that are in the text have a `place`."""
    fits, lengths = np.array([(phone.fit, phone.duration) for phone in word.phones]).T
    rivals = [other for other in recognised if overlap_seconds(word, other) > 0]
    rival_phones = _phones_during(word, rivals)
    rival_fit = np.mean([phone.fit for phone in rival_phones]) if rival_phones else 0
    nearby = [other for other in recognised if abs(other.start - word.start) < _NEARBY_SECONDS and not other.is_filler]
    others = [other for other in aligned if other is not word and other.place is not None]
    usual_length = np.median([phone.duration for other in (*nearby, word) for phone in other.phones])

    def share_under(spans: Sequence[Spoken]) -> float:
        return sum(overlap_seconds(word, other) for other in spans) / word.duration

    def mean_fit(spans: Sequence[Spoken]) -> float:
        return float(np.mean([phone.fit for other in spans or [word] for phone in other.phones]))

    inputs = [
        *(fits.mean(), fits.min(), fits.max(), np.average(fits, weights=lengths), np.mean(fits < _MISFIT)),
        np.mean([phone.native_fit for phone in word.phones]),
        *(np.log(len(fits)), np.log(lengths.mean() / usual_length), np.mean(lengths < _SQUEEZED_SECONDS)),
        *(word.text in FUNCTION_WORDS, word.in_dictionary, phone_agreement(word, rivals)),
        *(rival_fit, np.log((len(rival_phones) + 1) / (len(fits) + 1)), len(rivals) == 1),
        max((overlap_seconds(word, other) / max(word.duration, other.duration) for other in rivals), default=0),
        *(share_under(rivals), share_under([other for other in rivals if other.place is not None])),
        share_under([other for other in rivals if other.text == UNCLEAR or not other.in_dictionary]),
        *(sum(other.place is not None for other in nearby) / (len(nearby) + 1), mean_fit(nearby), mean_fit(others)),
        sum(phone_agreement(other, recognised) for other in others) / (len(others) + 1),
        np.log1p(sum(other.place is None for other in aligned)),
    ]
    return np.array(inputs, float).tolist()


def probability_said(descriptions: Sequence[Sequence[float]]) -> np.ndarray:
    return sigmoid(shipped_network(WEIGHTS_FILE).apply(np.array(descriptions))[:, 0])


def _phones_during(word: Span, recognised: Sequence[Spoken]) -> list[TimedPhone]:
    start, end = word.start - _SLACK_SECONDS, word.end + _SLACK_SECONDS
    phones = (phone for other in recognised if other.start < end and start < other.end for phone in other.phones)
    return [phone for phone in phones if start <= (phone.start + phone.end) / 2 < end]


def _symbols(phones: Sequence[TimedPhone]) -> list[str]:
    return [phone.symbol.rstrip("012") for phone in phones]
