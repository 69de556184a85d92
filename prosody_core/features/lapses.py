"""The clearest moments at which the tune or the rhythm parts from natives', for the feedback."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from prosody_core.analysis.types import SILENCE_SECONDS, Analysis, Span
from prosody_core.features.native_timing import Timing
from prosody_core.features.tune import Tune
from prosody_core.features.wording import Wording
from prosody_core.text.dictionary import look_up

Kind = Literal["misplaced_accent", "missing_accent", "weak_syllable_held", "stressed_syllable_clipped"]

LEAST_CONFIDENCE = 0.6
"""A word that fits its sound worse than this may have been misheard, and is not quoted."""
SELDOM_ACCENTED = frozenset(("a", "an", "the", "of", "to", "at", "for", "from", "as", "than", "and", "or"))
"""Natives accent pronouns and auxiliaries for contrast too often for that to be a lapse."""
PEAK_SEMITONES = 2.5
"""Such a word that is this far above both its neighbours sounds accented."""
TRACKING_ERROR_SEMITONES = 9.0
EXPECTED_DIP = -0.15
"""Natives' height there, against the higher neighbour and in the speaker's unit, is under this."""
LEVEL_SEMITONES = 1.0
"""A stressed vowel has no accent if it moves less than this, and is as near to both its neighbours."""
EXPECTED_MOVEMENT = 0.1
"""The log of natives' movement there, in the speaker's unit, is over this."""
HELD_RATIO = 2.2
HELD_SECONDS = 0.2
CLIPPED_RATIO = 2.4
"""How many times as long, or as short, as a native's at the same pace."""


@dataclass(frozen=True)
class Lapse(Span):
    """It spans the whole word."""

    kind: Kind
    word: int
    """Index into `Analysis.words`."""
    syllable: int
    """Which of the word's syllables, from 0."""
    size: float
    """In multiples of the least that is reported."""


def find_accent_lapses(analysis: Analysis) -> list[Lapse]:
    """Clearest first. A speaker may mean an emphasis, so these are things to listen to, not proven errors."""
    wording = Wording(analysis)
    tune = Tune(analysis, wording)
    melody = tune.melody
    over = _over_neighbours(melody.heights)
    is_peak = (over.max(axis=0) < TRACKING_ERROR_SEMITONES) & ~melody.is_ending
    natives_dip = _over_neighbours(tune.expected["height"]).min(axis=0) < EXPECTED_DIP
    # An accent's peak often comes a syllable late, and a phrase may open high.
    is_excused = np.roll(wording.strong | wording.ends_phrase, 1)
    is_light = np.array([analysis.words[index].text in SELDOM_ACCENTED for index in wording.word], bool)
    misplaced = is_light & is_peak & natives_dip & ~is_excused
    movement = np.maximum(np.fmax(*np.abs(over)), melody.ranges).clip(LEVEL_SEMITONES / 10)
    missing = wording.strong & (tune.expected["movement"] > EXPECTED_MOVEMENT)
    return _lapses(
        analysis,
        wording,
        {
            "misplaced_accent": np.where(misplaced, over.min(axis=0) / PEAK_SEMITONES, 0),
            "missing_accent": np.where(missing, LEVEL_SEMITONES / movement, 0),
        },
    )


def find_rhythm_lapses(analysis: Analysis) -> list[Lapse]:
    """Clearest first. A syllable before a pause is left out: it is long by nature, or is a hesitation."""
    wording = Wording(analysis)
    timing = Timing(analysis, wording)
    starts, ends = np.array([(each.start, each.end) for each in analysis.syllables]).reshape(-1, 2).T
    runs_on = np.r_[starts[1:], np.inf][: len(ends)] - ends < SILENCE_SECONDS
    is_weak = (wording.weak | wording.in_function_word) & (ends - starts >= HELD_SECONDS)
    ratios = np.where(runs_on & ~wording.ends_phrase, np.exp(timing.syllable_stretches), 1)
    return _lapses(
        analysis,
        wording,
        {
            "weak_syllable_held": np.where(is_weak, ratios / HELD_RATIO, 0),
            "stressed_syllable_clipped": np.where(wording.strong, 1 / (ratios * CLIPPED_RATIO), 0),
        },
    )


def _over_neighbours(heights: np.ndarray) -> np.ndarray:
    """(2, syllables): over the one before, and over the one after."""
    padded = np.pad(heights, 1, constant_values=np.nan)
    return np.array([heights - padded[:-2], heights - padded[2:]])


def _lapses(analysis: Analysis, wording: Wording, sizes: dict[Kind, np.ndarray]) -> list[Lapse]:
    """One for each word that has any: its largest."""
    found: dict[int, Lapse] = {}
    candidates = [(own[at], kind, at) for kind, own in sizes.items() for at in np.flatnonzero(own >= 1)]
    for size, kind, at in sorted(candidates, reverse=True):
        index = int(wording.word[at])
        word = analysis.words[index]
        if (word.confidence or 0) >= LEAST_CONFIDENCE and look_up(word.text):
            syllable = int(at - np.searchsorted(wording.word, index))
            found.setdefault(index, Lapse(word.start, word.end, kind, index, syllable, round(float(size), 2)))
    return list(found.values())
