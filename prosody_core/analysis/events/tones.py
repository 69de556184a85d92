"""Where phrases end, and on which boundary tone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import get_args

import numpy as np

from prosody_core.analysis.events.endings import Ending, ending_cues, find_endings
from prosody_core.analysis.events.pauses import SENTENCE_ENDS, ends_phrase
from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SILENCE_SECONDS, Contour, Phone, Syllable, Tone
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.network import shipped_network

TONES_FILE = "tones.safetensors"
TONES: tuple[Tone, ...] = get_args(Tone)
"""In the order of the classifier's outputs."""

_IS_RISE = np.array([tone.endswith("H%") for tone in TONES])
_LEAST_RISE_PROBABILITY = 0.3
"""Chosen on half of the speakers of the Intonational Bestiary."""
_FINAL_LENGTHENING = 1.5
"""A syllable that lasts this many times the speaker's median sounds like the end of a phrase."""


def find_phrase_ends(words: Sequence[Spoken], syllables: Sequence[Syllable]) -> list[int]:
    """Indices of the syllables that end a phrase: by a long pause, or by wording and timing together."""
    if not syllables:
        return []
    usual = float(np.median([syllable.duration for syllable in syllables]))
    ends = []
    for index, (syllable, following) in enumerate(pairwise(syllables)):
        word, next_word = words[syllable.nucleus.word], words[following.nucleus.word]
        if word is next_word:
            continue
        gap = next_word.start - word.end
        lengthened = syllable.duration > _FINAL_LENGTHENING * usual
        if ends_phrase(word, next_word):
            is_end = (
                gap > SILENCE_SECONDS or word.punctuation in SENTENCE_ENDS or (lengthened and word.punctuation != "")
            )
        else:
            is_end = gap > LONG_PAUSE_SECONDS or (gap > SILENCE_SECONDS and lengthened)
        if is_end:
            ends.append(index)
    return [*ends, len(syllables) - 1]


def mark_tones(
    syllables: Sequence[Syllable],
    phones: Sequence[Phone],
    phrase_ends: Sequence[int],
    pitch: Contour,
    intensity: Contour,
) -> list[Syllable]:
    marked = list(syllables)
    for end, ending in zip(phrase_ends, find_endings(syllables, phones, phrase_ends, pitch, intensity), strict=True):
        marked[end] = replace(marked[end], tone=classify_tone(ending))
    return marked


def classify_tone(ending: Ending) -> Tone:
    if not ending.is_voiced:
        return "L-L%"  # Voicing dies away in creak at the bottom of the range, not at the top.
    odds = np.exp(shipped_network(TONES_FILE).apply(ending_cues(ending)))
    # The two rises are alike, and would split the vote, so the direction is settled first.
    rises = odds[_IS_RISE].sum() > _LEAST_RISE_PROBABILITY * odds.sum()
    return TONES[(odds * (rises == _IS_RISE)).argmax()]
