"""What the words alone say about each syllable. Neither pitch, durations nor pauses enter."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from prosody_core.analysis.types import SENTENCE_ENDS, UNCLEAR, Analysis
from prosody_core.speech.phones import VOWELS, is_vowel, phone_index
from prosody_core.text.function_words import FUNCTION_WORDS

_WORD_CLASSES = (
    "a an the",
    "my your his her its our their",
    "this that these those some any",
    "of to",
    "about as at by for from in into on onto per than upon with",
    "and or nor",
    "because but if since so though till unless until when where while",
    "i you he she it we they there",
    "me him us them",
    "who whom whose which what",
    "am is are was were be been being",
    "do does did have has had can could may might must shall should will would",
    "not no never nothing don't doesn't didn't can't cannot couldn't won't wouldn't isn't wasn't aren't haven't",
    "very all every only even too most more much many such quite really always just how why",
    "up out off down over back away again now then here",
    "one thing things something people time way man said say says get got go going went come came make made like know",
)
_CLASS_OF = {text: index for index, texts in enumerate(_WORD_CLASSES) for text in texts.split()}
_CONTRACTION, _CONTENT, _UNRECOGNISED = range(len(_WORD_CLASSES), len(_WORD_CLASSES) + 3)
WORD_CLASSES = _UNRECOGNISED + 1
_VOICELESS = frozenset(("CH", "F", "HH", "K", "P", "S", "SH", "T", "TH"))
_COUNTED_UP_TO = 4
"""Distances are told apart up to this many syllables. Beyond it only their logarithm is given."""


def one_hot(values: np.ndarray | Sequence[int], classes: int) -> np.ndarray:
    """(values, classes). Larger values go in the last class."""
    return np.eye(classes, dtype=np.float32)[np.minimum(np.asarray(values, int), classes - 1)]


def shifted(rows: np.ndarray, offset: int) -> np.ndarray:
    """For each row, the one `offset` later; zeros beyond the ends."""
    reach = abs(offset)
    return np.pad(rows, ((reach, reach), (0, 0)))[reach + offset : reach + offset + len(rows)]


def count_since(counted: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each place, how many are `counted` before it, since the last of the `starts`."""
    before = np.cumsum(counted) - counted
    return np.asarray(before - np.maximum.accumulate(np.where(starts, before, 0)))


def count_until(counted: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each place, how many are `counted` after it, up to the next of the `ends`."""
    return count_since(counted[::-1], ends[::-1])[::-1]


class Wording:
    """Each array has one entry per syllable."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.word = np.array([syllable.nucleus.word for syllable in analysis.syllables], int)
        words = [analysis.words[index] for index in self.word]
        self.lexical_stress = np.array([int(syllable.nucleus.symbol[-1]) for syllable in analysis.syllables], int)
        self.word_class = np.array([_word_class(word.text) for word in words], int)
        self.recognised = self.word_class != _UNRECOGNISED
        self.in_function_word = np.array([word.text in FUNCTION_WORDS for word in words], bool)
        self.in_content_word = self.recognised & ~self.in_function_word
        self.strong = (self.lexical_stress == 1) & self.in_content_word
        """By the dictionary, the main stress of a content word."""
        self.weak = (self.lexical_stress == 0) & self.recognised

        is_last = np.arange(len(words)) == len(words) - 1
        self.ends_word = np.diff(self.word, append=-1) != 0
        self.ends_phrase = is_last | self.ends_word & np.array([bool(word.punctuation) for word in words], bool)
        self.ends_sentence = is_last | self.ends_word & np.array([w.punctuation in SENTENCE_ENDS for w in words], bool)

    @cached_property
    def outline(self) -> np.ndarray:
        """(syllables, cues): how fit it is for an accent, and what it ends."""
        accentable = [self.strong, self.weak, self.in_function_word, self.lexical_stress == 2]
        return np.column_stack([*accentable, self.ends_word, self.ends_phrase, self.ends_sentence])

    @cached_property
    def cues(self) -> np.ndarray:
        """(syllables, cues): the syllable, its neighbours, and its place in the word, phrase and sentence."""
        detail = np.hstack([one_hot(self.word_class, WORD_CLASSES), self._sounds()])
        every = np.ones(len(self.word), int)
        distances = [
            distance
            for counted, ends in ((every, self.ends_word), (every, self.ends_phrase), (self.strong, self.ends_phrase))
            for distance in (count_since(counted, np.roll(ends, 1)), count_until(counted, ends))
        ]
        in_sentence = count_since(every, np.roll(self.ends_sentence, 1)), count_until(every, self.ends_sentence)
        return np.column_stack(
            [
                *(shifted(self.outline, offset) for offset in range(-3, 4)),
                *(shifted(detail, offset) for offset in range(-1, 2)),
                *(one_hot(distance, _COUNTED_UP_TO) for distance in distances),
                *(1 / np.sqrt(1 + distance) for distance in (*distances, *in_sentence)),
            ]
        ).astype(np.float32)

    @cached_property
    def phone_bounds(self) -> np.ndarray:
        """(syllables, 2): the index of its first phone, and of the one after its last."""
        middles = [(phone.start + phone.end) / 2 for phone in self._analysis.phones]
        return np.searchsorted(middles, [(each.start, each.end) for each in self._analysis.syllables]).reshape(-1, 2)

    @cached_property
    def syllable_of_phone(self) -> np.ndarray:
        """One entry per phone. A consonant that a silence parts from its vowel goes with the syllable before."""
        if not len(self.word):
            return np.empty(0, int)
        return (np.searchsorted(self.phone_bounds[:, 0], np.arange(len(self._analysis.phones)), "right") - 1).clip(0)

    def _sounds(self) -> np.ndarray:
        """The vowel, and whether voiced or voiceless consonants open and close the syllable."""
        symbols = [phone.symbol for phone in self._analysis.phones]
        vowels = [phone_index(syllable.nucleus.symbol) for syllable in self._analysis.syllables]
        kinds = np.array([0 if is_vowel(symbol) else 1 + (symbol in _VOICELESS) for symbol in symbols], int)
        first, stop = self.phone_bounds.T
        return np.hstack([one_hot(vowels, len(VOWELS)), one_hot(kinds[first], 3), one_hot(kinds[stop - 1], 3)])


def _word_class(text: str) -> int:
    if text == UNCLEAR:
        return _UNRECOGNISED
    return _CLASS_OF.get(text, _CONTRACTION if text in FUNCTION_WORDS else _CONTENT)
