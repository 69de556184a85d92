"""Choosing what the encoder hears: speech at a standard level, long silences cut out, in windows.

This is what makes scores indifferent to the recording's level and to quiet at its ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from prosody_core.analysis.signal.pitch import STEP_SAMPLES, STEP_SECONDS, track_pitch_and_intensity
from prosody_core.analysis.spans import are_inside, find_runs
from prosody_core.analysis.types import Contour, Span
from prosody_core.speech.encoder import LONGEST_WINDOW_SECONDS

SPEECH_DB = 72.0
"""The level that the louder vowels are brought to."""

_AUDIBLE_RANGE_DB = 28
_EQUALLY_QUIET = 5
_MARGIN_STEPS = 30
_LONGEST_STEPS = round(LONGEST_WINDOW_SECONDS / STEP_SECONDS)
_SHORTEST_STEPS = 500


@dataclass(frozen=True, eq=False)
class Signal:
    samples: np.ndarray
    gain: float
    """What brings `samples` to the standard level. `intensity` has had it."""
    pitch: Contour
    intensity: Contour

    def excerpt(self, steps: np.ndarray) -> np.ndarray:
        """The sound of those 10 ms steps, joined up; silence for any outside the recording."""
        rows = self.samples[: len(self.pitch.values) * STEP_SAMPLES].reshape(-1, STEP_SAMPLES)
        return (take(rows, steps, outside=0) * np.float32(self.gain)).ravel()


def measure_signal(samples: np.ndarray) -> Signal:
    pitch, intensity = track_pitch_and_intensity(samples)
    decibels = intensity.values
    voiced = decibels[np.isfinite(pitch.values)]
    lift = 0.0
    if len(voiced):
        # Steady hum in the pauses is voiced too, and must not drag the level down.
        loud = voiced[voiced >= np.sort(voiced)[-min(20, len(voiced))] - 20]
        lift = SPEECH_DB - float(np.percentile(loud, 75))
    decibels = decibels + np.float32(lift)
    hertz = np.where(decibels > SPEECH_DB - _AUDIBLE_RANGE_DB, pitch.values, np.nan)
    return Signal(samples, 10 ** (lift / 20), Contour(hertz), Contour(decibels))


def plan_windows(signal: Signal, *, breaks: Sequence[float] = (), skipped: Sequence[Span] = ()) -> list[np.ndarray]:
    """For each window, the even number of 10 ms steps that it is made of.

    A new one opens near each of `breaks`, and none holds any of the `skipped` time.
    """
    decibels = signal.intensity.values
    voice = np.isfinite(signal.pitch.values)
    if not voice.any():
        return []
    steps = np.flatnonzero(np.convolve(voice, np.ones(2 * _MARGIN_STEPS + 1))) - _MARGIN_STEPS
    steps = steps[~are_inside((steps + 0.5) * STEP_SECONDS, skipped)]
    # All silences are equally quiet here, and a later one is preferred, so that neither the noise in a pause nor its
    # length decides where a window ends.
    audible = np.maximum(take(decibels, steps, outside=0) - (SPEECH_DB - _AUDIBLE_RANGE_DB), 0)
    loudness = np.convolve(audible, np.hanning(41))[20:-20]
    cuts = [0]
    for time in breaks:
        near = int(np.searchsorted(steps, time / STEP_SECONDS))
        earliest, latest = max(near - _MARGIN_STEPS, 0), near + 2 * _MARGIN_STEPS
        if cuts[-1] + _SHORTEST_STEPS < earliest and latest < len(steps) - _SHORTEST_STEPS // 5:
            cuts.append(_quietest(loudness, earliest, latest))
    return [
        steps[first : last - (last - first) % 2]
        for start, end in pairwise([*cuts, len(steps)])
        for first, last in pairwise(_cut_at_pauses(loudness, start, end))
    ]


def _cut_at_pauses(loudness: np.ndarray, start: int, end: int) -> Iterator[int]:
    yield start
    while end - start > _LONGEST_STEPS:
        earliest, latest = start + _LONGEST_STEPS // 3, min(start + _LONGEST_STEPS, end - _SHORTEST_STEPS)
        cut = _quietest(loudness, earliest, latest)
        yield (start := cut - (cut - start) % 2)
    yield end


def _quietest(loudness: np.ndarray, earliest: int, latest: int) -> int:
    """The middle of the last of the quietest stretches."""
    part = loudness[earliest:latest]
    first, last = find_runs(part <= part.min() + _EQUALLY_QUIET)[-1]
    return earliest + (first + last) // 2


def take(values: np.ndarray, steps: np.ndarray, *, outside: float) -> np.ndarray:
    """`values[steps]`, for steps that may lie beyond either end."""
    taken = values.take(steps, axis=0, mode="clip")
    taken[(steps < 0) | (steps >= len(values))] = outside
    return taken
