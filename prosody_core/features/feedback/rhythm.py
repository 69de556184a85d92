"""Remarks on long and short syllables."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.feedback.remarks import (
    Feedback,
    Kind,
    can_quote,
    clock,
    full_stretches,
    quoted,
    starting_in,
    times,
)
from prosody_core.features.lapses import Lapse, find_rhythm_lapses
from prosody_core.features.summaries import npvi

EVEN = Kind("even_rhythm", "rhythm", "Make stressed syllables long, and the others short.")
HELD = Kind("weak_syllable_held", "rhythm", 'Say weak syllables, and small words such as "the", quickly and lightly.')
CLIPPED = Kind("stress_cut_short", "rhythm", "Give the stressed syllable of each key word more time.")
KINDS = (EVEN, HELD, CLIPPED)

_EVEN_NPVI = 25.0  # Native English is near 55.
_MEASURABLE_VOWEL_SECONDS = 0.08


def faults(analysis: Analysis, *, is_weak: bool) -> list[Iterator[Feedback]]:
    """Natives hurry over a stress now and then, so that is pointed out only where rhythm `is_weak`."""
    lapses = [lapse for lapse in find_rhythm_lapses(analysis) if can_quote(analysis.words[lapse.word])]
    held = (_held(analysis, lapse) for lapse in lapses if lapse.kind == "weak_syllable_held")
    clipped = (_clipped(analysis, lapse) for lapse in lapses if is_weak and lapse.kind == "stressed_syllable_clipped")
    return [islice(held, 1), _even_rhythm(analysis), islice(clipped, 1)]


def _even_rhythm(analysis: Analysis) -> Iterator[Feedback]:
    for run in full_stretches(analysis, analysis.runs()):
        vowels = np.array([syllable.nucleus.duration for syllable in starting_in(analysis.syllables, run)])
        contrast = npvi(vowels, np.ones(len(vowels) - 1, bool))
        # In quick speech most vowels are near the shortest that the aligner allows, and only seem alike.
        if contrast is not None and contrast < _EVEN_NPVI and np.median(vowels) >= _MEASURABLE_VOWEL_SECONDS:
            message = f"Syllables are all about as long {times(run)}. Lengthen stressed ones and shorten the rest."
            yield EVEN.at(run, message)
            return


def _held(analysis: Analysis, lapse: Lapse) -> Feedback:
    word = analysis.words[lapse.word]
    is_whole_word = len(starting_in(analysis.syllables, word)) == 1
    part = quoted([word]) if is_whole_word else f"a weak syllable of {quoted([word])}"
    return HELD.at(word, f"You hold {part} at {clock(word.start)}. Say it quickly and lightly.")


def _clipped(analysis: Analysis, lapse: Lapse) -> Feedback:
    word = analysis.words[lapse.word]
    return CLIPPED.at(word, f"You hurry over {quoted([word])} at {clock(word.start)}. Give it more time.")
