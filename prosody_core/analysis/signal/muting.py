"""Taking what is not the answer out of the sound."""

from collections.abc import Sequence

import numpy as np

from prosody_core.analysis.signal.pitch import STEP_SAMPLES
from prosody_core.analysis.types import Ignored
from prosody_core.audio.noise import coloured_noise
from prosody_core.audio.recording import SAMPLE_RATE

_NOISE_BELOW_TALK_DB = 4
_NOISE_SAMPLES = 2**17
_NOISE_SLOPE = 0.7
"""Power falls with frequency by this exponent, roughly as it does in speech."""


def mute(samples: np.ndarray, ignored: Sequence[Ignored]) -> np.ndarray:
    """Silence within the stretches, faded so that no edge clicks.

    Background talk also goes on under the speaker, where the recogniser may prefer it to halting speech. Noise just
    below its level makes it unintelligible, and the scores are fitted to ignore noise.
    """
    if not ignored:
        return samples
    parts = [slice(max(round(each.start * SAMPLE_RATE), 0), round(each.end * SAMPLE_RATE)) for each in ignored]
    muted = samples.copy()
    if talk := [samples[part] for part, each in zip(parts, ignored, strict=True) if each.kind == "background_talk"]:
        level = np.concatenate(talk).std(dtype=float) * 10 ** (-_NOISE_BELOW_TALK_DB / 20)
        noise = coloured_noise(_NOISE_SAMPLES, np.random.default_rng(0), slope=_NOISE_SLOPE)
        muted += np.resize(noise, len(muted)) * np.float32(level)
    for inside in (muted[part] for part in parts):
        from_edge = np.minimum(np.arange(len(inside)), np.arange(len(inside))[::-1])
        inside *= (1 - from_edge / STEP_SAMPLES).clip(0)
    return muted
