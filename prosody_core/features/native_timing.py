"""How long each sound lasts, beside how long it would in native speech at the speaker's own pace."""

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.summaries import ratio, steadied, weighted_mean
from prosody_core.features.wording import WORD_CLASSES, Wording, one_hot, shifted
from prosody_core.network import shipped_network
from prosody_core.speech.phones import PHONES, VOWELS, phone_index

NORMS_FILE = "native-timing.safetensors"
SHORTEST_SECONDS = 0.01
USUAL_PHONE_SECONDS = 0.07
"""The geometric mean at the pace that the norms are given for."""

_MANNERS = (" ".join(VOWELS), "P T K", "B D G", "F TH S SH CH HH", "V DH Z ZH JH", "M N NG", "L R", "W Y")
_MANNER_OF = np.array([next(at for at, own in enumerate(_MANNERS) if phone in own.split()) for phone in PHONES])
_LONGEST_WORD_SYLLABLES = 4
_LONGEST_SYLLABLE_PHONES = 5

# A misrecognised word has wrong boundaries, so no one sound or syllable may count for more than these.
_LARGEST_ERROR_SDS = 2.5
_LARGEST_STRETCH = 1.0
_CLEAR_CONTRAST = 1 / 3
"""Neighbours whose log durations differ by about this much are heard as long and short. More adds little."""

_LEAST_WEIGHT = 0.2
"""A word counts by its confidence, as the doubtful ones are those that may have been misheard, but at least this."""

_PRIOR = 12
"""A few sounds or syllables say little, so each figure starts from this many of a typical learner's."""
_FEWEST_SYLLABLES, _VARIETY_PRIOR = 3, 2
_TYPICAL = {"error": 1.2, "agreement": 0.65, "contrast": 0.62, "weak": 0.2}
_LEVEL_SPREAD = 0.15
"""Contrasts that vary less than this are mostly the aligner's noise, and their correlation fades to 0."""


def timing_cues(analysis: Analysis, wording: Wording) -> np.ndarray:
    """(phones, cues). They come from the wording alone, so that neither pitch nor pauses enter."""
    phones = np.array([phone_index(phone.symbol) for phone in analysis.phones], int)
    words = np.array([phone.word for phone in analysis.phones], int)
    manners, classes = one_hot(_MANNER_OF[phones], len(_MANNERS)), one_hot(wording.word_class, WORD_CLASSES)
    of_syllables = np.hstack(
        [
            *(shifted(wording.outline, offset) for offset in (-1, 0, 1)),
            *(classes, shifted(classes, 1)),
            one_hot(np.bincount(wording.word)[wording.word] - 1, _LONGEST_WORD_SYLLABLES),
            one_hot(np.diff(wording.phone_bounds).ravel() - 1, _LONGEST_SYLLABLE_PHONES),
        ]
    )
    last_vowels = np.maximum.accumulate(np.where(phones < len(VOWELS), np.arange(len(phones)), -1))
    in_rhyme = last_vowels >= wording.phone_bounds[wording.syllable_of_phone, 0]
    changes = [np.diff(each, prepend=-1, append=-1) != 0 for each in (words, phones)]
    return np.column_stack(
        [
            *(one_hot(phones, len(PHONES)), manners, shifted(manners, -1), shifted(manners, 1), in_rhyme),
            *(side for change in changes for side in (change[:-1], change[1:])),
            of_syllables[wording.syllable_of_phone],
        ]
    )


def log_seconds(analysis: Analysis, wording: Wording) -> np.ndarray:
    """For each phone; NaN in words that were not recognised."""
    seconds = np.array([phone.duration for phone in analysis.phones]).clip(SHORTEST_SECONDS)
    return np.where(wording.recognised[wording.syllable_of_phone], np.log(seconds), np.nan)


def native_norms(analysis: Analysis, wording: Wording) -> tuple[np.ndarray, np.ndarray]:
    """For each phone, the mean and the standard deviation of natives' log seconds."""
    means, log_spreads = shipped_network(NORMS_FILE).apply(timing_cues(analysis, wording)).T
    return means + np.log(USUAL_PHONE_SECONDS), np.exp(log_spreads)


class Timing:
    """Stretches are logs of a duration over a native's. Everything is NaN in words that were not recognised."""

    def __init__(self, analysis: Analysis, wording: Wording) -> None:
        self._wording = wording
        said = native = self._spreads = np.empty(0)
        if analysis.syllables:  # Without a vowel there is no syllable for a sound to belong to.
            said = log_seconds(analysis, wording)
            native, self._spreads = native_norms(analysis, wording)
        confidences = [analysis.words[index].confidence for index in wording.word]
        weights = np.array([1 if each is None else each for each in confidences], float).clip(_LEAST_WEIGHT)
        self._phone_weights = weights[wording.syllable_of_phone]
        self._pair_weights = np.minimum(weights[:-1], weights[1:])
        self.phone_stretches = _at_own_pace(said - native, self._phone_weights)
        self.is_vowel = np.array([phone.is_vowel for phone in analysis.phones[: len(said)]], bool)
        self.said_syllables, self.native_syllables = (
            np.log(np.bincount(wording.syllable_of_phone, np.exp(each)))
            for each in (said, np.where(np.isnan(said), np.nan, native))
        )
        """Log seconds."""
        self.syllable_stretches = _at_own_pace(self.said_syllables - self.native_syllables, weights)

    def error(self, chosen: np.ndarray) -> float | None:
        """How unusual the lengths of the `chosen` phones are."""
        errors = np.abs(self.phone_stretches / self._spreads).clip(max=_LARGEST_ERROR_SDS)
        return self._mean_of_phones(np.where(chosen, errors, np.nan), _TYPICAL["error"])

    def weak_vowel_stretch(self) -> float | None:
        is_weak = self.is_vowel & ~self._wording.strong[self._wording.syllable_of_phone]
        stretches = self.phone_stretches.clip(-_LARGEST_STRETCH, _LARGEST_STRETCH)
        return self._mean_of_phones(np.where(is_weak, stretches, np.nan), _TYPICAL["weak"])

    def agreement(self) -> float | None:
        """Whether each syllable is longer or shorter than the last as a native's would be."""
        native, said, weights = self._contrasts(_LARGEST_STRETCH)
        lengths = np.sqrt((weights @ native**2) * (weights @ (said**2 + _LEVEL_SPREAD**2)))
        return steadied(ratio(weights @ (native * said), lengths), weights.sum(), _TYPICAL["agreement"], _PRIOR)

    def contrast(self) -> float | None:
        """How much of natives' alternation of long and short is there: 0 if all are alike, 1 if all of it is."""
        native, said, weights = self._contrasts(_CLEAR_CONTRAST)
        share = ratio(weights @ (native * said), weights @ native**2)
        return steadied(share, weights.sum(), _TYPICAL["contrast"], _PRIOR)

    def variety(self) -> float | None:
        """Well under 1 if the syllables are all alike where a native's would not be. A list of digits loses nothing."""
        known = ~np.isnan(self.said_syllables)
        if known.sum() < _FEWEST_SYLLABLES:
            return None
        said, native = (each[known].std() + _LEVEL_SPREAD for each in (self.said_syllables, self.native_syllables))
        return steadied(said / native, int(known.sum()), 1.0, _VARIETY_PRIOR)

    def _mean_of_phones(self, values: np.ndarray, typical: float) -> float | None:
        weights = self._phone_weights
        return steadied(weighted_mean(values, weights), weights @ ~np.isnan(values), typical, _PRIOR)

    def _contrasts(self, limit: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A native's and the speaker's change in length from each known syllable to the next, and its weight."""
        native, said = np.tanh(np.diff([self.native_syllables, self.said_syllables]) / limit)
        known = ~np.isnan(said)
        return native[known], said[known], self._pair_weights[known]


def _at_own_pace(stretches: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return stretches - (weighted_mean(stretches, weights) or 0)
