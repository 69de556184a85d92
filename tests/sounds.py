"""Sound in memory through the real pipeline."""

import numpy as np

from prosody_core.analysis.signal.pitch import track_pitch_and_intensity
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.pipeline import measure, score


def score_sound(samples, **options):
    return score(measure(Recording(samples.astype(np.float32)), **options))


def seconds(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def track_pitch(samples):
    return track_pitch_and_intensity(samples)[0]


def flags(result):
    return {flag["code"] for flag in result.to_dict()["flags"]}


def buzz(hertz):
    """A voice-like sound that follows `hertz`, one value for each sample."""
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    return (0.1 * sum(np.sin(order * phase) / order for order in range(1, 7))).astype(np.float32)
