"""How long each phone would last in native speech, up to the speaker's own pace."""

import json
from functools import cache
from importlib.resources import files

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Analysis
from prosody_core.speech.phones import PHONES, phone_index
from prosody_core.text.function_words import FUNCTION_WORDS

NORMS_FILE = "native-timing.json"
CUES = (
    *PHONES,
    *("unstressed", "secondary stress", "vowel of a function word", "consonant of a function word"),
    *("vowel before punctuation", "consonant before punctuation", "opens a word", "in a cluster"),
)


def timing_cues(analysis: Analysis) -> np.ndarray:
    """(phones, `CUES`), each 0 or 1. They come from the wording alone, so that neither pitch nor pauses enter."""
    phones = analysis.phones
    last_vowels = {phone.word: index for index, phone in enumerate(phones) if phone.is_vowel}
    cues = np.zeros((len(phones), len(CUES)))
    for index, phone in enumerate(phones):
        word, is_vowel = analysis.words[phone.word], phone.is_vowel
        is_function = word.text in FUNCTION_WORDS
        is_last = bool(word.punctuation) or phone.word == len(analysis.words) - 1
        is_final = is_last and index >= last_vowels.get(phone.word, 0)
        consonants_around = sum(not other.is_vowel for other in phones[max(index - 1, 0) : index + 2])
        cues[index, phone_index(phone.symbol)] = 1
        cues[index, len(PHONES) :] = (
            *(phone.symbol[-1] == "0", phone.symbol[-1] == "2", is_function and is_vowel, is_function and not is_vowel),
            *(is_final and is_vowel, is_final and not is_vowel),
            index == 0 or phones[index - 1].word != phone.word,
            not is_vowel and consonants_around > 1,
        )
    return cues


def native_seconds(analysis: Analysis) -> np.ndarray:
    """For each phone; NaN in words that were not recognised."""
    known = [analysis.words[phone.word].text != UNCLEAR for phone in analysis.phones]
    return np.where(known, np.exp(timing_cues(analysis) @ _norms()), np.nan)


@cache
def _norms() -> np.ndarray:
    log_seconds = json.loads((files("prosody_core") / "data" / NORMS_FILE).read_bytes())
    return np.array([log_seconds[cue] for cue in CUES])
