"""The contour of "hm", by the cleaning and the rules of Lotz, Siegert and Wendemuth."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial

from prosody_core.analysis.types import Contour

MIN_FRAMES = 10
MIN_SHARE_KEPT = 1 / 2
LONG_GAP_SHARE = 1 / 3
JUMP_HZ = 10
JUMP_RATIO = 3.5
OCTAVE_TOLERANCE = 0.25
"""A step within this share of an octave of a whole one is the pitch tracker's error."""
GOOD_FIT = 0.9
"""The share of the variance that a polynomial must explain."""
SLOPING_HZ_PER_SECOND = 40
INAUDIBLE_HZ = 7
MINOR_SHARE = 1 / 3


@dataclass(frozen=True)
class ParticleClass:
    type: str
    contour: str
    meaning: str
    """As Schmidt (2001) found it for German."""


_WAVE = ParticleClass("DP6", "wave", "positive assessment")
CLASS_OF_MOVEMENTS = {
    (): ParticleClass("DP2", "level", "thinking"),
    (-1,): ParticleClass("DP3", "fall", "finalisation"),
    (-1, 1): ParticleClass("DP4", "fall-rise", "confirmation"),
    (1, -1): ParticleClass("DP5", "rise-fall", "decline"),
    (-1, 1, -1): _WAVE,
    (1, -1, 1): _WAVE,
    (1,): ParticleClass("DP7", "rise", "request to respond"),
}


def classify_particle(pitch: Contour) -> ParticleClass | None:
    """None when too little of the contour can be trusted."""
    hz = clean_contour(pitch.values)
    return None if hz is None else CLASS_OF_MOVEMENTS[_movements(hz, pitch.step)]


def clean_contour(hz: np.ndarray) -> np.ndarray | None:
    """The longest stretch free of long gaps and jumps, smoothed, with its short gaps filled."""
    frames = np.flatnonzero(np.isfinite(hz))
    if len(frames) < MIN_FRAMES:
        return None
    length = frames[-1] - frames[0] + 1
    smooth = np.median(sliding_window_view(np.pad(_in_one_octave(hz[frames]), 2, mode="edge"), 5), axis=1)
    while len(frames) >= max(MIN_FRAMES, MIN_SHARE_KEPT * length):
        gaps = np.diff(frames) - 1
        breaks = (gaps > LONG_GAP_SHARE * length) | _jumps(np.diff(smooth) / (gaps + 1))
        if not breaks.any():
            return np.interp(np.arange(frames[0], frames[-1] + 1), frames, smooth)
        longest = max(np.split(np.arange(len(frames)), np.flatnonzero(breaks) + 1), key=len)
        frames, smooth = frames[longest], smooth[longest]
    return None


def _in_one_octave(hz: np.ndarray) -> np.ndarray:
    """The paper cuts at an octave jump, which can turn a fall-rise into a fall. Undoing it keeps the shape."""
    steps = np.diff(np.log2(hz), prepend=np.log2(hz[0]))
    octave = np.cumsum(np.where(np.abs(steps - np.round(steps)) < OCTAVE_TOLERANCE, np.round(steps), 0))
    return hz / 2 ** (octave - np.round(np.median(octave)))


def _jumps(steps: np.ndarray) -> np.ndarray:
    """Steps that are large, and far larger than the others in their direction."""
    jumps = np.zeros(len(steps), bool)
    for direction in (steps > 0, steps < 0):
        sizes = np.abs(steps[direction])
        others = (sizes.sum() - sizes) / max(len(sizes) - 1, 1)
        jumps[direction] = (sizes > JUMP_HZ) & (sizes > JUMP_RATIO * others)
    return jumps


def _movements(hz: np.ndarray, step: float) -> tuple[int, ...]:
    """The directions of the audible movements in the simplest polynomial that fits."""
    times = np.arange(len(hz)) * step
    slope = np.polyfit(times, hz, 1)[0]
    if abs(slope) <= SLOPING_HZ_PER_SECOND and hz.std() < INAUDIBLE_HZ:
        return ()
    for degree in (1, 2, 3):
        curve = Polynomial.fit(times, hz, degree)
        if np.var(hz - curve(times)) < (1 - GOOD_FIT) * hz.var():
            break
    roots = np.asarray(curve.deriv().roots(), complex)
    turns = sorted(root.real for root in roots if root.imag == 0 and 0 < root.real < times[-1])
    edges = np.array([0, *turns, times[-1]])
    durations = np.diff(edges)
    slopes = np.diff(curve(edges)) / durations
    counts = np.abs(slopes) > SLOPING_HZ_PER_SECOND
    for pair in pairwise(range(len(slopes))):
        for one, other in (pair, pair[::-1]):
            brief = durations[one] < MINOR_SHARE * durations[other]
            gentle = abs(slopes[one]) < MINOR_SHARE * abs(slopes[other])
            smaller = abs(slopes[one]) * durations[one] < abs(slopes[other]) * durations[other]
            counts[one] &= not (smaller and (brief or gentle))
    return tuple(int(direction) for direction, _ in groupby(np.sign(slopes[counts])))
