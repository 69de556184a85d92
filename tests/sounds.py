"""Sound in memory through the real pipeline."""

import numpy as np

from prosody_core.analysis.signal.pitch import track_pitch_and_intensity
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.pipeline import measure, score
from prosody_core.training.channels import resample
from prosody_core.training.manipulations import speed_up


def score_sound(samples, **options):
    return score(measure(Recording(samples.astype(np.float32)), **options))


def seconds(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def track_pitch(samples):
    return track_pitch_and_intensity(samples)[0]


def flags(result):
    return {flag["code"] for flag in result.to_dict()["flags"]}


def words(result):
    return [word.text for word in result.measurement.analysis.words]


def ignored(result):
    """The start and end of each stretch that was left out, by its kind."""
    found = {}
    for stretch in result.measurement.analysis.ignored:
        found.setdefault(stretch.kind, []).append((stretch.start, stretch.end))
    return found


def quiet(length):
    return np.zeros(round(length * SAMPLE_RATE), np.float32)


def another_voice(samples):
    """The same speech at the same pace, from a much larger speaker."""
    return speed_up(resample(samples, 10, 14), speed=1.4)


def buzz(hertz):
    """A voice-like sound that follows `hertz`, one value for each sample."""
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    return (0.1 * sum(np.sin(order * phase) / order for order in range(1, 7))).astype(np.float32)
