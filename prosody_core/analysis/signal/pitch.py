"""Pitch and intensity from Praat, on a 10 ms grid."""

from itertools import pairwise

import numpy as np
import parselmouth

from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import Contour
from prosody_core.audio.recording import SAMPLE_RATE

STEP_SECONDS = 0.01
STEP_SAMPLES = round(STEP_SECONDS * SAMPLE_RATE)

_WIDEST_RANGE_HZ = (60.0, 700.0)
_MARGIN_STEPS = 6
_SHORTEST_VOICING_STEPS = 3
_LOW_PASS = np.sinc(np.arange(-24, 25) * 2 * 3300 / SAMPLE_RATE) * np.hamming(49)
_RUMBLE = np.sinc(np.arange(-200, 201) * 2 * 80 / (SAMPLE_RATE / 2)) * np.hamming(401)


def track_pitch_and_intensity(samples: np.ndarray) -> tuple[Contour, Contour]:
    """Decibels are measured in the telephone band too, so that every kind of recording measures alike."""
    narrow = _telephone_band(samples)
    intensity = _sound(narrow).to_intensity(100, STEP_SECONDS)
    decibels = np.maximum(_on_grid(intensity.values[0], intensity.x1, len(samples)), 0)
    return _pitch(narrow, len(samples)), Contour(decibels.astype(np.float32))


def _pitch(narrow: np.ndarray, sample_count: int) -> Contour:
    """Hertz, in two passes: a coarse one finds the speaker's range, and a fine one searches only that."""
    # Praat judges silence against the highest peak, which one knock on the microphone would set.
    peaks = np.sort(np.abs(narrow).reshape(-1, STEP_SAMPLES // 2).max(axis=1))
    loudest = 2 * peaks[-min(25, len(peaks))]
    sound = _sound(narrow.clip(-loudest, loudest))
    floor, ceiling = _WIDEST_RANGE_HZ
    coarse = sound.to_pitch_ac(0.04, floor, pitch_ceiling=ceiling, voicing_threshold=0.55).selected_array["frequency"]
    if np.count_nonzero(coarse) >= 5:
        low, high = np.percentile(coarse[coarse > 0], (35, 75))
        floor, ceiling = max(floor, 0.6 * low), min(800.0, 2.3 * high)
    pitch = sound.to_pitch_ac(STEP_SECONDS, floor, pitch_ceiling=ceiling, octave_jump_cost=0.5, silence_threshold=0.025)
    hertz = _on_grid(pitch.selected_array["frequency"], pitch.x1, sample_count)
    return Contour(mend_octaves(np.where(hertz > 0, hertz, np.nan)).astype(np.float32))


def mend_octaves(hertz: np.ndarray) -> np.ndarray:
    """Fold back stretches that leap an octave away from the speaker's own pitch; drop blips and creak."""
    octaves = np.log2(hertz)
    for start, end in find_runs(np.isfinite(octaves)):
        if end - start < _SHORTEST_VOICING_STEPS:
            octaves[start:end] = np.nan
    voiced = np.flatnonzero(np.isfinite(octaves))
    if len(voiced) == 0:
        return octaves
    values = octaves[voiced]
    centre = np.median(values)
    # A voice cannot move half an octave in 10 ms; across a gap it can move further.
    leaps = np.flatnonzero(np.abs(np.diff(values)) > np.minimum(0.36 + 0.08 * np.diff(voiced), 0.9)) + 1
    for start, end in pairwise([0, *leaps.tolist(), len(values)]):
        piece = values[start:end]
        offset = np.median(piece) - centre
        if abs(offset) < 0.55 or len(piece) >= 40:
            continue
        steps = [piece[0] - values[start - 1]] if start else []
        steps += [piece[-1] - values[end]] if end < len(values) else []
        if len(piece) >= 5 and any(abs(step - np.sign(offset)) < 0.2 for step in steps):
            piece -= np.sign(offset)
        elif len(piece) < 12 and not 0 < offset < 0.8:
            piece[:] = np.nan
    octaves[voiced] = values
    return np.exp2(octaves)


def _telephone_band(samples: np.ndarray) -> np.ndarray:
    """At 8 kHz, a whole number of steps long, with margins so that Praat's frames reach both ends."""
    margin = _MARGIN_STEPS * STEP_SAMPLES
    padded = np.pad(samples, (margin, margin + -len(samples) % STEP_SAMPLES))
    narrow = np.convolve(padded, (_LOW_PASS / _LOW_PASS.sum()).astype(np.float32), "same")[::2]
    return narrow - np.convolve(narrow, (_RUMBLE / _RUMBLE.sum()).astype(np.float32), "same")  # Mains hum, too.


def _sound(narrow: np.ndarray) -> parselmouth.Sound:
    return parselmouth.Sound(narrow.astype(np.float64), SAMPLE_RATE / 2, start_time=-_MARGIN_STEPS * STEP_SECONDS)


def _on_grid(values: np.ndarray, first_time: float, sample_count: int) -> np.ndarray:
    first = round(0.5 - first_time / STEP_SECONDS + 1e-3)
    return np.asarray(values[first : first + sample_count // STEP_SAMPLES])
