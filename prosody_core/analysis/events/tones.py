"""Where phrases end, and on which boundary tone, by rule."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prosody_core.analysis.events.pauses import SENTENCE_ENDS, ends_phrase
from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SILENCE_SECONDS, Contour, Phone, Syllable, Tone
from prosody_core.analysis.words.timing import Spoken

_SONORANTS = frozenset(("M", "N", "NG", "L", "R", "W", "Y"))
_HEAD_SYLLABLES = 7
_FEWEST_STEPS = 4
_OVERHANG_STEPS = 2
_AUDIBLE_TAIL_DB = 18
# In semitones.
_LEAST_RISE = 0.6
_RISE = 0.7
_RISE_PER_DEPTH = 0.3
_HIGH_RISE = -2.0
_LEVEL = 1.2
_HIGH_STEP = 2.0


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
        lengthened = syllable.duration > 1.5 * usual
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
    # Pitch inside an obstruent is the consonant's doing, not the tune's.
    semitones = np.full(len(pitch.values), np.nan)
    for phone in phones:
        if phone.is_vowel or phone.symbol in _SONORANTS:
            steps = slice(round(phone.start / pitch.step), round(phone.end / pitch.step) + _OVERHANG_STEPS)
            semitones[steps] = 12 * np.log2(pitch.values[steps])
    melody = Contour(semitones)
    usual = float(np.nanmedian(semitones)) if np.isfinite(semitones).any() else 0.0
    marked = list(syllables)
    for before, end in pairwise([-1, *phrase_ends]):
        phrase = syllables[before + 1 : end + 1]
        accent = next((syllable for syllable in phrase[:-4:-1] if syllable.nucleus.symbol[-1] == "1"), phrase[-1])
        head = melody.between(phrase[max(0, len(phrase) - _HEAD_SYLLABLES)].start, accent.nucleus.start)
        tail, decibels = (
            contour.between(accent.nucleus.start, phrase[-1].end + _OVERHANG_STEPS * pitch.step)
            for contour in (melody, intensity)
        )
        heard = np.isfinite(tail) & (decibels > decibels.max() - _AUDIBLE_TAIL_DB)
        marked[end] = replace(marked[end], tone=classify_tone(head[np.isfinite(head)], tail[heard], usual))
    return marked


def classify_tone(head: np.ndarray, tail: np.ndarray, usual: float) -> Tone:
    """From the voiced semitones before and after the last accent begins, and the speaker's median."""
    if len(tail) < _FEWEST_STEPS:
        return "L-L%"  # Voicing dies away in creak at the bottom of the range, not at the top.
    tail = np.median(sliding_window_view(np.pad(tail, 2, "edge"), 5), axis=1)
    ending = tail[-2:].mean()
    trough = int(tail.argmin())
    fall, rise = tail[: trough + 1].max() - tail[trough], ending - tail[trough]
    height = ending - (np.percentile(head, 90) if len(head) >= _FEWEST_STEPS else usual)
    # The lower a phrase ends, the more of a small upturn is just the voice relaxing.
    if rise > max(_LEAST_RISE, _RISE - _RISE_PER_DEPTH * height) and tail[trough:].max() - ending < max(rise, 2):
        return "H-H%" if height - fall > _HIGH_RISE else "L-H%"
    if tail.max() - ending < _LEVEL and ending > usual - _LEVEL:
        return "H-H%" if height > _HIGH_STEP else "H-L%"
    return "L-L%"
