"""Remarks on words and sounds. One is called wrong only where raters agree at least four times in five.

That takes the text: a recogniser writes a badly said word as some other word. Without it, only a whole stretch is
called unclear. No stress error is that sure, so stress is only ever a hint about a word that is wrong anyway.
"""

from collections.abc import Iterator
from statistics import fmean

from prosody_core.analysis.types import Analysis, Phone, Word
from prosody_core.features.feedback.remarks import (
    Feedback,
    Kind,
    can_quote,
    clock,
    is_real_word,
    quoted,
    starting_in,
    times,
)
from prosody_core.speech.phones import VOWELS

WORD = Kind("unclear_word", "pronunciation", "Look up how the hard words sound, then say them aloud.")
SOUND = Kind("wrong_sound", "pronunciation", "Practise the sounds that came out as other sounds.")
STRETCH = Kind("unclear_stretch", "pronunciation", "Say every sound of each word clearly, the last ones too.")
CLEAR = Kind("clear_word", "pronunciation", "You can say long words clearly.")
KINDS = (WORD, SOUND, STRETCH, CLEAR)

_WRONG_BELOW_ACCURACY = 3.7
_UNCLEAR_BELOW_CLARITY, _FEWEST_STRETCH_PHONES = 5.3, 12
_CLEAR_ACCURACY, _LONG_WORD_PHONES = 9.7, 7
_SHORT_WORD_LETTERS = 3
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_KEY_WORDS = {
    "AA": "father", "AE": "cat", "AH": "cup", "AO": "saw", "AW": "now", "AY": "my", "EH": "bed", "ER": "bird",
    "EY": "day", "IH": "sit", "IY": "see", "OW": "go", "OY": "boy", "UH": "book", "UW": "food",
    "B": "bad", "CH": "chair", "D": "do", "DH": "this", "F": "fish", "G": "go", "HH": "hat", "JH": "job", "K": "key",
    "L": "leg", "M": "man", "N": "no", "NG": "sing", "P": "pen", "R": "red", "S": "see", "SH": "she", "T": "top",
    "TH": "thin", "V": "van", "W": "we", "Y": "yes", "Z": "zoo", "ZH": "measure",
}  # fmt: skip
_LETTERS = {"DH": "th", "HH": "h", "JH": "j", "ZH": "s"}
"""How the key word spells a consonant, where that is not as ARPAbet does."""


def is_surely_wrong(word: Word) -> bool:
    return word.in_text and word.accuracy is not None and word.accuracy < _WRONG_BELOW_ACCURACY


def faults(analysis: Analysis) -> list[Iterator[Feedback]]:
    return [_wrong_words(analysis), unclear_stretches(analysis)]


def praise(analysis: Analysis) -> Iterator[Feedback]:
    for word in analysis.words:
        is_clear = (word.accuracy or 0) >= _CLEAR_ACCURACY and not word.stress_error
        if is_clear and len(starting_in(analysis.phones, word)) >= _LONG_WORD_PHONES and can_quote(word):
            yield CLEAR.at(word, f"You said {quoted([word])} very clearly at {clock(word.start)}.")


def unclear_stretches(analysis: Analysis) -> Iterator[Feedback]:
    """The least clear stretch between long pauses, if raters would find it hard to understand."""
    rated = []
    for chunk in analysis.chunks:
        clarities = [analysis.words[phone.word].clarity for phone in starting_in(analysis.phones, chunk)]
        if len(known := [each for each in clarities if each is not None]) >= _FEWEST_STRETCH_PHONES:
            rated.append((fmean(known), chunk))
    for clarity, chunk in sorted(rated, key=lambda each: each[0])[:1]:
        if clarity < _UNCLEAR_BELOW_CLARITY:
            yield STRETCH.at(chunk, f"Some words {times(chunk)} are hard to understand. Say each sound clearly.")


def _wrong_words(analysis: Analysis) -> Iterator[Feedback]:
    """The worst first, but long words before short ones, which are hard to hear alone. No word comes twice."""
    wrong = [word for word in analysis.words if is_surely_wrong(word) and is_real_word(word)]
    named = set()
    for word in sorted(wrong, key=lambda word: (len(word.text) <= _SHORT_WORD_LETTERS, word.accuracy)):
        if word.text not in named:
            named.add(word.text)
            yield _wrong_word(word, list(starting_in(analysis.phones, word)))


def _wrong_word(word: Word, phones: list[Phone]) -> Feedback:
    place = f"{quoted([word])} at {clock(word.start)}"
    for phone in phones:
        if phone.sounds_like:
            meant, said = _name_sound(phone.symbol.rstrip("012")), _name_sound(phone.sounds_like)
            return SOUND.at(word, f"In {place}, {meant} came out like {said}.")
    digits = [phone.symbol[-1] for phone in phones if phone.is_vowel][: len(_ORDINALS)]
    advice = "Look up how it sounds, and say it again."
    if word.stress_error and "1" in digits:
        advice = f"Say it again, with the stress on its {_ORDINALS[digits.index('1')]} syllable."
    return WORD.at(word, f"The word {place} was hard to understand. {advice}")


def _name_sound(symbol: str) -> str:
    name = "vowel" if symbol in VOWELS else f'"{_LETTERS.get(symbol, symbol.lower())}"'
    return f'the {name} of "{_KEY_WORDS[symbol]}"'
