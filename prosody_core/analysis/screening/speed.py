"""Speech that plays at a half or a third of its speed, because the file's header gives the wrong sample rate."""

from collections.abc import Sequence

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.recognition import load_speech_model
from prosody_core.analysis.signal.pitch import STEP_SAMPLES
from prosody_core.audio.recording import Recording
from prosody_core.speech.phone_head import phone_probabilities
from prosody_core.speech.phones import SILENCE

_SPEEDS = (2, 3)
_EXCERPT_STEPS = 720
_SHORTEST_STEPS = 120
_SUSPECT_SHARPNESS = 0.55
_SUSPECT_HERTZ, _MURKY_SHARPNESS = 170, 0.4
"""Slowed speech is lower than the first, unless it is so murky that its pitch cannot be tracked."""
_CLEAR_SHARPNESS, _LEAST_GAIN = 0.4, 0.07


def plays_too_slowly(recording: Recording, acoustics: Acoustics) -> bool:
    """Low, indistinct sound is played faster, to see whether that makes its phones much clearer."""
    steps = min(len(acoustics.intensity.values), _EXCERPT_STEPS) // 12 * 12
    if steps < _SHORTEST_STEPS:
        return False
    now = _sharpness([window.phones.native for window in acoustics.windows]) if acoustics.windows else 0
    if now > _SUSPECT_SHARPNESS or (now > _MURKY_SHARPNESS and np.nanmedian(acoustics.pitch.values) > _SUSPECT_HERTZ):
        return False
    totals = np.cumsum(np.r_[0, acoustics.intensity.values])
    first = int((totals[steps:] - totals[:-steps]).argmax())
    excerpt = recording.samples[first * STEP_SAMPLES : (first + steps) * STEP_SAMPLES]
    return bool(excerpt.any()) and max(sharpness_at(excerpt, speed) for speed in _SPEEDS) > max(
        _CLEAR_SHARPNESS, now + _LEAST_GAIN
    )


def sharpness_at(samples: np.ndarray, speed: int) -> float:
    faster = np.fft.irfft(np.fft.rfft(samples), len(samples) // speed)
    encoder, head, _ = load_speech_model()
    return _sharpness([head.classify(encoder.encode((0.1 * faster / faster.std()).astype(np.float32)).layers).native])


def _sharpness(windows: Sequence[np.ndarray]) -> float:
    """The mean probability of the likeliest phone during speech. It is drawn towards 0 where there is little speech."""
    speech = (log_probabilities[log_probabilities[:, SILENCE] < np.log(0.5)] for log_probabilities in windows)
    likeliest = np.concatenate([phone_probabilities(steps).max(axis=1) for steps in speech])
    return float(likeliest.sum() / max(len(likeliest), _SHORTEST_STEPS / 2))
