"""Altered pitch contours, voiced where the original is. `manipulations.retune` makes them heard."""

import numpy as np

from prosody_core.analysis.events.endings import last_accent
from prosody_core.analysis.types import Analysis, Contour, semitones

_LOWEST_HZ = 62.0
"""Overlap-add cannot make a voice much lower, and the pitch tracker would not follow it."""
_WOBBLES_PER_SECOND = (0.4, 3.0)
_UPTALK_SEMITONES = (-1.5, 6.0)
"""Where the rise starts and ends, from the speaker's median."""


def scaled(pitch: Contour, factor: float) -> Contour:
    """Calmer below 1, and livelier above."""
    return _about_median(pitch, factor * _excursions(pitch))


def inverted(pitch: Contour) -> Contour:
    """Mirrored about the median, so that every rise is a fall."""
    return scaled(pitch, -1)


def backwards(pitch: Contour) -> Contour:
    """The voiced frames in reverse order."""
    values, voiced = pitch.values.copy(), np.isfinite(pitch.values)
    values[voiced] = values[voiced][::-1]
    return Contour(values, pitch.step)


def wobble(pitch: Contour, rng: np.random.Generator) -> Contour:
    """A sine wave with the same standard deviation, which takes no notice of the words."""
    phase = 2 * np.pi * (rng.uniform(*_WOBBLES_PER_SECOND) * pitch.times + rng.random())
    return _about_median(pitch, np.sqrt(2) * np.nanstd(_excursions(pitch)) * np.sin(phase))


def uptalk(analysis: Analysis) -> Contour:
    """Every phrase rises from its last stressed vowel to its end."""
    excursions = Contour(_excursions(analysis.pitch), analysis.pitch.step)
    for index, last in enumerate(analysis.syllables):
        if last.tone:
            rise = excursions.between(last_accent(analysis.syllables[: index + 1]).nucleus.start, last.end)
            rise[:] = np.linspace(*_UPTALK_SEMITONES, len(rise))
    return _about_median(analysis.pitch, excursions.values)


def _excursions(pitch: Contour) -> np.ndarray:
    """Semitones from the median."""
    return np.asarray(semitones(pitch.values) - np.nanmedian(semitones(pitch.values)))


def _about_median(pitch: Contour, excursions: np.ndarray) -> Contour:
    hertz = np.maximum(np.nanmedian(pitch.values) * np.exp2(excursions / 12), _LOWEST_HZ)
    return Contour(np.where(np.isfinite(pitch.values), hertz, np.nan).astype(np.float32), pitch.step)
