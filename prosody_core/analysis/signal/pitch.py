"""Pitch and intensity from Praat, on a 10 ms grid."""

from itertools import pairwise

import numpy as np
import parselmouth
from numpy.lib.stride_tricks import sliding_window_view

from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import Contour
from prosody_core.audio.recording import SAMPLE_RATE

STEP_SECONDS = 0.01
STEP_SAMPLES = round(STEP_SECONDS * SAMPLE_RATE)

_WIDEST_RANGE_HZ = (60.0, 700.0)
_HIGHEST_HZ = 800.0
# The fine pass searches from this share of the speaker's usual low pitch to this multiple of the usual high one.
_BELOW_USUAL, _ABOVE_USUAL = 0.6, 2.3
# The coarse pass takes about this many frames of sound, with a step between these limits.
_COARSE_FRAMES = 300
_COARSE_STEP_SECONDS = (0.04, 0.12)
_FEWEST_COARSE_FRAMES = 5
_CANDIDATES = 6
_SILENT_SHARE = 0.025
_KNOCK_STEPS = 25
_FRAME_REACH_STEPS = 3
_NARROW_STEP_SAMPLES = STEP_SAMPLES // 2
_MARGIN_STEPS = 6
_FILTER_BLOCK = 128
_BLOCKS_AT_ONCE = 512
_LOW_PASS = np.sinc(np.arange(-24, 25) * 2 * 3300 / SAMPLE_RATE) * np.hamming(49)
_RUMBLE = np.sinc(np.arange(-200, 201) * 2 * 80 / (SAMPLE_RATE / 2)) * np.hamming(401)

_SHORTEST_VOICING_STEPS = 3
# A voice cannot move half an octave in 10 ms; across a gap it can move further.
_LEAP_OCTAVES, _LEAP_OCTAVES_PER_STEP, _SURE_LEAP_OCTAVES = 0.36, 0.08, 0.9
# A stretch between leaps is in doubt if it is this far from the median pitch, and shorter than this.
_STRAY_OCTAVES, _TRUSTED_STEPS = 0.55, 40
# It is folded back if it is this long, and a leap at either end is this near to an octave.
_FOLDED_STEPS, _OCTAVE_TOLERANCE = 5, 0.2
# Otherwise it is dropped if it is shorter than this, unless it is low enough to be an accent's peak.
_BLIP_STEPS, _HIGHEST_PEAK_OCTAVES = 12, 0.8


def track_pitch_and_intensity(samples: np.ndarray) -> tuple[Contour, Contour]:
    """Decibels are measured in the telephone band too, so that every kind of recording measures alike."""
    narrow = _telephone_band(samples)
    intensity = _sound(narrow).to_intensity(100, STEP_SECONDS)
    decibels = np.maximum(_on_grid(intensity.values[0], intensity.x1, len(samples)), 0)
    return _pitch(narrow, len(samples)), Contour(decibels.astype(np.float32))


def _pitch(narrow: np.ndarray, sample_count: int) -> Contour:
    """Hertz, in two passes: a coarse one finds the speaker's range, and a fine one searches only that."""
    peaks = np.abs(narrow).reshape(-1, _NARROW_STEP_SAMPLES).max(axis=1)
    # Praat judges silence against the highest peak, which one knock on the microphone would set.
    loudest = min(2 * np.sort(peaks)[-min(_KNOCK_STEPS, len(peaks))], peaks.max())
    # Praat searches every frame that is not exactly zero, even those that it then calls silent.
    sounding = np.convolve(peaks > _SILENT_SHARE * loudest, np.ones(2 * _FRAME_REACH_STEPS + 1), "same") > 0
    sound = _sound(narrow.clip(-loudest, loudest) * np.repeat(sounding, _NARROW_STEP_SAMPLES))
    floor, ceiling = _WIDEST_RANGE_HZ
    step = np.clip(sounding.sum() * STEP_SECONDS / _COARSE_FRAMES, *_COARSE_STEP_SECONDS)
    coarse = sound.to_pitch_ac(step, floor, pitch_ceiling=ceiling, voicing_threshold=0.55).selected_array["frequency"]
    if np.count_nonzero(coarse) >= _FEWEST_COARSE_FRAMES:
        low, high = np.percentile(coarse[coarse > 0], (35, 75))
        floor, ceiling = max(floor, _BELOW_USUAL * low), min(_HIGHEST_HZ, _ABOVE_USUAL * high)
    pitch = sound.to_pitch_ac(
        STEP_SECONDS, floor, _CANDIDATES, pitch_ceiling=ceiling, octave_jump_cost=0.5, silence_threshold=_SILENT_SHARE
    )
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
    widest = np.minimum(_LEAP_OCTAVES + _LEAP_OCTAVES_PER_STEP * np.diff(voiced), _SURE_LEAP_OCTAVES)
    leaps = np.flatnonzero(np.abs(np.diff(values)) > widest) + 1
    for start, end in pairwise([0, *leaps.tolist(), len(values)]):
        piece = values[start:end]
        offset = np.median(piece) - centre
        if abs(offset) < _STRAY_OCTAVES or len(piece) >= _TRUSTED_STEPS:
            continue
        steps = [piece[0] - values[start - 1]] if start else []
        steps += [piece[-1] - values[end]] if end < len(values) else []
        if len(piece) >= _FOLDED_STEPS and any(abs(step - np.sign(offset)) < _OCTAVE_TOLERANCE for step in steps):
            piece -= np.sign(offset)
        elif len(piece) < _BLIP_STEPS and not 0 < offset < _HIGHEST_PEAK_OCTAVES:
            piece[:] = np.nan
    octaves[voiced] = values
    return np.exp2(octaves)


def _telephone_band(samples: np.ndarray) -> np.ndarray:
    """At 8 kHz, a whole number of steps long, with margins so that Praat's frames reach both ends."""
    margin = _MARGIN_STEPS * STEP_SAMPLES
    padded = np.pad(samples, (margin, margin + -len(samples) % STEP_SAMPLES))
    narrow = _smooth(padded, _LOW_PASS, stride=2)
    return narrow - _smooth(narrow, _RUMBLE)  # Mains hum, too.


def _smooth(samples: np.ndarray, taps: np.ndarray, *, stride: int = 1) -> np.ndarray:
    """`np.convolve(samples, taps / taps.sum(), "same")[::stride]` for symmetric taps, as a quicker matrix product."""
    reach = len(taps) // 2
    weights = np.pad(taps / taps.sum(), _FILTER_BLOCK - 1)
    shifted = sliding_window_view(weights, _FILTER_BLOCK + 2 * reach)[::-stride]
    padded = np.pad(samples, (reach, reach + -len(samples) % _FILTER_BLOCK))
    blocks = sliding_window_view(padded, _FILTER_BLOCK + 2 * reach)[::_FILTER_BLOCK]
    # Summed in doubles and then rounded, so that every processor gives the same bits.
    parts = np.array_split(blocks, len(blocks) // _BLOCKS_AT_ONCE + 1)
    smooth = np.concatenate([np.dot(part, shifted.T).astype(np.float32) for part in parts])
    return smooth.ravel()[: len(samples) // stride]


def _sound(narrow: np.ndarray) -> parselmouth.Sound:
    return parselmouth.Sound(narrow.astype(np.float64), SAMPLE_RATE / 2, start_time=-_MARGIN_STEPS * STEP_SECONDS)


def _on_grid(values: np.ndarray, first_time: float, sample_count: int) -> np.ndarray:
    first = round(0.5 - first_time / STEP_SECONDS + 1e-3)
    return np.asarray(values[first : first + sample_count // STEP_SAMPLES])
