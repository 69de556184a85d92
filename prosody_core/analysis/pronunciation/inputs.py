"""What the network is told of each phone. No cue measures a pause, the pace or the recording's length."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.pronunciation.variants import accepted_phones, accepted_stresses
from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.types import FRAME_LEVEL, UNCLEAR, Analysis, EncoderFrames, Phone, semitones
from prosody_core.network import sums_around
from prosody_core.speech.phone_head import phone_probabilities
from prosody_core.speech.phones import PHONES, phone_index

CONTEXT_PHONES = 12
"""A phone is heard with this many on each side: about a sentence in all."""
CONSONANT = 3
"""Stands in for the stress digit."""

_LEAST_PROBABILITY = 1e-3
_SHORTEST_SECONDS = 0.02
_PHONES_AT_ONCE = 1000  # Each takes 10 kB until it is projected.
_STRESS_CUE_UNITS = (3, 3, 2, 4, 4, 0.5)
"""About one standard deviation of each value of `_vowel_prosody`."""


@dataclass(frozen=True, eq=False)
class FrameBasis:
    """The principal components of each of the encoder's layers."""

    centre: np.ndarray
    """(layers, width)"""
    components: np.ndarray
    """(layers, width, components)"""

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """From (rows, layers, width) to (rows, layers * components)."""
        return np.hstack(tuple((vectors - self.centre).swapaxes(0, 1) @ self.components))


@dataclass(frozen=True, eq=False)
class PhoneInputs:
    """Each array has a row for each phone of an analysis."""

    sound: np.ndarray
    """Its mean encoder frame, in a `FrameBasis`."""
    heard: np.ndarray
    """The phone head's mean probability of each of `PHONES`."""
    accepted: np.ndarray
    """True for each of `PHONES` that is right here."""
    expected: np.ndarray
    """The index of the accepted phone that it sounds most like."""
    stress: np.ndarray
    """The dictionary's stress digit, or `CONSONANT`."""
    word: np.ndarray
    cues: np.ndarray
    stress_cues: np.ndarray
    """Pitch, loudness and length against the word's other vowels. Accuracy is judged without them."""
    may_be_stressed: np.ndarray
    """True for a vowel that takes its word's main stress in some right way of saying it."""

    @property
    def word_starts(self) -> np.ndarray:
        """The row of each word's first phone."""
        return np.flatnonzero(np.diff(self.word, prepend=-1))


def describe_phones(analysis: Analysis, acoustics: Acoustics, basis: FrameBasis) -> PhoneInputs:
    """`analysis` has words."""
    phones = analysis.phones
    word = np.array([phone.word for phone in phones])
    starts = np.searchsorted(word, np.arange(len(analysis.words) + 1))
    stress = np.array([int(phone.symbol[-1]) if phone.is_vowel else CONSONANT for phone in phones])
    accepted, may_be_stressed = np.zeros((len(phones), len(PHONES)), bool), np.zeros(len(phones), bool)
    for each, (first, stop) in zip(analysis.words, pairwise(starts.tolist()), strict=True):
        symbols = tuple(phone.symbol for phone in phones[first:stop])
        for row, right in enumerate(accepted_phones(each.text, symbols), first):
            accepted[row, list(map(phone_index, right))] = True
        vowels = first + np.flatnonzero(stress[first:stop] != CONSONANT)
        may_be_stressed[vowels] = [place in accepted_stresses(each.text, len(vowels)) for place in range(len(vowels))]

    steps = np.concatenate([window.steps for window in acoustics.windows])
    scores = [window.phones for window in acoustics.windows]
    heard, goodness = _goodness(phones, accepted, steps, [each.any_accent for each in scores])
    _, native_goodness = _goodness(phones, accepted, steps, [each.native for each in scores])
    log_seconds = np.log(np.maximum([phone.duration for phone in phones], _SHORTEST_SECONDS))
    cues = (
        *(goodness, native_goodness, np.sqrt(heard)),
        log_seconds - local_mean(log_seconds[:, None])[:, 0],
        *(np.diff(word, prepend=-1) > 0, np.diff(word, append=len(starts)) > 0, np.log(np.diff(starts))[word] - 1),
        np.array([each.text == UNCLEAR for each in analysis.words])[word],
        _heard_otherwise(analysis, acoustics, starts),
    )
    return PhoneInputs(
        _projected_frames(phones, acoustics.frames, basis),
        heard,
        accepted,
        np.where(accepted, heard, -1).argmax(axis=1),
        stress,
        word,
        np.column_stack(cues).astype(np.float32),
        _stress_cues(analysis, word, np.flatnonzero(stress != CONSONANT)),
        may_be_stressed,
    )


def local_mean(rows: np.ndarray) -> np.ndarray:
    """For each row of (phones, values), the mean within `CONTEXT_PHONES` of it."""
    width = 2 * CONTEXT_PHONES + 1
    return np.asarray(sums_around(rows, width) / sums_around(np.ones_like(rows[:, :1]), width))


def _means_inside(phones: Sequence[Phone], times: np.ndarray, rows: np.ndarray, *, margin: float = 0.0) -> np.ndarray:
    """The mean of the rows whose times lie in each phone, or else the last row before it."""
    bounds = np.searchsorted(times, [(phone.start - margin, phone.end + margin) for phone in phones]).clip(min=(0, 1))
    parts = (rows[min(first, stop - 1) : stop] for first, stop in bounds.tolist())
    return np.stack([part.sum(axis=0, dtype=np.float32) / len(part) for part in parts])


def _projected_frames(phones: Sequence[Phone], frames: EncoderFrames, basis: FrameBasis) -> np.ndarray:
    """A frame that is centred on the border between two phones counts for both."""
    blocks = (phones[first : first + _PHONES_AT_ONCE] for first in range(0, len(phones), _PHONES_AT_ONCE))
    means = (_means_inside(block, frames.times, frames.levels, margin=STEP_SECONDS / 2) for block in blocks)
    return np.vstack([basis.project(FRAME_LEVEL * each) for each in means])


def _goodness(
    phones: Sequence[Phone], accepted: np.ndarray, steps: np.ndarray, log_probabilities: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """By one of the phone head's outputs: each phone's mean probabilities, and four measures of how right it sounds.

    The first is the goodness of pronunciation: the mean log ratio of the best accepted phone to the likeliest.
    """
    probabilities = np.concatenate(list(map(phone_probabilities, log_probabilities)))
    floored = probabilities + _LEAST_PROBABILITY
    by_step = np.stack([probabilities, np.log(floored / floored.max(axis=1, keepdims=True))], axis=1)
    heard, log_ratios = _means_inside(phones, (steps + 0.5) * STEP_SECONDS, by_step).swapaxes(0, 1)
    fit, right = np.where(accepted, log_ratios, -np.inf).max(axis=1), (heard * accepted).sum(axis=1)
    return heard, np.column_stack([fit / 2, right, np.log(right + _LEAST_PROBABILITY) / 3 + 1, heard.max(axis=1)])


def _heard_otherwise(analysis: Analysis, acoustics: Acoustics, starts: np.ndarray) -> np.ndarray:
    """For each phone of a supplied word: the recogniser missed the word, and it missed the phone too.

    Every other phone has zeros, as it would with no text, so that sending the recogniser's own words earns nothing.
    """
    recognised = acoustics.spoken
    missed = np.zeros((len(analysis.phones), 2))
    for word, (first, stop) in zip(analysis.words, pairwise(starts.tolist()), strict=True):
        earliest = bisect_right(recognised, word.start, key=lambda item: item.end)
        rivals = recognised[earliest : bisect_left(recognised, word.end, key=lambda item: item.start)]
        if word.in_text and all(rival.text != word.text for rival in rivals):
            ours = [phone_index(phone.symbol) for phone in analysis.phones[first:stop]]
            theirs = [phone_index(phone.symbol) for rival in rivals if rival.text != UNCLEAR for phone in rival.phones]
            missed[first:stop] = 1
            for place, _, size in SequenceMatcher(None, ours, theirs).get_matching_blocks():
                missed[first + place : first + place + size, 1] = 0
    return missed


def _stress_cues(analysis: Analysis, word: np.ndarray, vowels: np.ndarray) -> np.ndarray:
    owners = word[vowels]
    prosody = np.array([_vowel_prosody(analysis, analysis.phones[row]) for row in vowels]).reshape(len(vowels), 6)
    known = np.isfinite(prosody)
    scaled = np.where(known, prosody, 0) / _STRESS_CUE_UNITS
    totals = np.zeros((len(analysis.words), 2, scaled.shape[1]))
    np.add.at(totals, owners, np.stack([scaled, known], axis=1))
    relative = known * (scaled - totals[owners, 0] / totals[owners, 1].clip(min=1))
    places = np.diff(owners, prepend=-1) > 0, np.diff(owners, append=len(analysis.words)) > 0
    columns = np.column_stack([relative, scaled[:, 2], ~known[:, 0], *places]).clip(-3, 3)
    cues = np.zeros((len(word), columns.shape[1]), np.float32)
    cues[vowels] = columns
    return cues


def _vowel_prosody(analysis: Analysis, vowel: Phone) -> tuple[float, ...]:
    """Mean pitch, peak pitch and glide in semitones, peak and mean decibels, and log seconds."""
    hertz, decibels = (contour.between(vowel.start, vowel.end) for contour in (analysis.pitch, analysis.intensity))
    pitch = semitones(hertz[hertz > 0]).tolist()
    half = len(pitch) // 2
    melody = (sum(pitch) / len(pitch), max(pitch), (sum(pitch[-half:]) - sum(pitch[:half])) / half) if half else None
    loudness = (decibels.max(), decibels.sum() / len(decibels)) if len(decibels) else None
    return *(melody or (np.nan,) * 3), *(loudness or (np.nan,) * 2), np.log(max(vowel.duration, _SHORTEST_SECONDS))
