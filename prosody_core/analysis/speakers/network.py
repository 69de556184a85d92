"""A small network on the encoder's frames that says whose voice each frame holds, and whether it is in the foreground.

Voices are compared only within one recording, and are never stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prosody_core.analysis.signal.windows import SPEECH_DB, Signal, take
from prosody_core.analysis.types import semitones
from prosody_core.network import load_weights, sigmoid, sums_around

WEIGHTS_FILE = "speaker-network.safetensors"
INPUT_LAYERS = slice(1, 3)
"""The encoder's low layers keep the voice. Higher ones keep the words."""
DILATIONS = (1, 2, 4, 8, 16, 32)
PITCH_CENTRES = np.linspace(-8, 28, 16, dtype=np.float32)
"""Semitones above 100 Hz. Each gives an input that is near 1 for a frame of that pitch."""
LEVEL_CUES = 4

_PITCH_WIDTH_SEMITONES = 2.4
_LOUDEST_FRAMES = 40
"""The voiced frames, 0.8 s of them, that set the level of the nearest voice."""
_NEAR_LOUDEST_DB = 7
_SMOOTHING_FRAMES = (9, 41)


@dataclass(frozen=True, eq=False)
class SpeakerFrames:
    """One row for each of the encoder's 20 ms frames."""

    foreground: np.ndarray
    """The probability that somebody near the microphone is speaking."""
    talk: np.ndarray
    """The probability that somebody is talking in the background, under the foreground or alone."""
    voices: np.ndarray
    """(frames, dimensions). Two stretches of one voice have means that point the same way."""

    @property
    def is_foreground(self) -> np.ndarray:
        return self.foreground > 0.5

    def distance(self, one: np.ndarray, other: np.ndarray) -> float:
        """The cosine distance between the voices of two sets of frames."""
        return float(1 - unit(self.voices[one].sum(axis=0)) @ unit(self.voices[other].sum(axis=0)))


def frame_cues(signal: Signal, steps: np.ndarray) -> np.ndarray:
    """(frames, `LEVEL_CUES` and pitches): the level by two references, voicing, and being among the loudest voicing."""
    decibels = take(signal.intensity.values, steps[::2], outside=0)
    pitch = semitones(take(signal.pitch.values, steps[::2], outside=np.nan))
    voiced = np.isfinite(pitch)
    loudest = np.sort(decibels[voiced])[-_LOUDEST_FRAMES:][0] if voiced.any() else SPEECH_DB
    levels = ((decibels[:, None] - (SPEECH_DB, loudest)) / 10).clip(-4, 2) + 1
    pitches = np.nan_to_num(np.exp(-0.5 * ((pitch[:, None] - PITCH_CENTRES) / _PITCH_WIDTH_SEMITONES) ** 2))
    is_loud = voiced & (decibels >= loudest - _NEAR_LOUDEST_DB)
    return np.column_stack([levels, voiced, is_loud, pitches]).astype(np.float32)


def project(layers: np.ndarray) -> np.ndarray:
    """All that the network needs of a window's `Encoded.layers`, in far less memory."""
    return _linear(layers[:, INPUT_LAYERS].reshape(len(layers), -1), "project")


def classify_speakers(projected: Sequence[np.ndarray], cues: np.ndarray) -> SpeakerFrames:
    """From each window's `project` and the whole recording's `frame_cues`, which are not empty."""
    hidden = np.maximum(np.concatenate(projected) + _linear(cues, "cues"), 0)
    voices = _linear(hidden, "voice")
    loud = loud_weights(cues)
    state = np.maximum(_linear(np.column_stack([hidden, cues, likeness_to_loudest(voices, loud)]), "enter"), 0)
    for index, reach in enumerate(DILATIONS):
        padded = np.pad(state, ((reach, reach), (0, 0)))
        # The mean under the loud voice tells every frame whether there is talk in this recording at all.
        overall = _linear(loud @ state, f"overall.{index}")
        context = np.hstack([padded[: -2 * reach], state, padded[2 * reach :]])
        state = state + np.maximum(_linear(context, f"blocks.{index}") + overall, 0)
    foreground, talk = sigmoid(_linear(state, "leave").T)
    return SpeakerFrames(foreground, talk, voices)


def loud_weights(cues: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 over the loudest voiced frames."""
    weights = cues[:, LEVEL_CUES - 1] + np.float32(1e-6)
    return np.asarray(weights / weights.sum())


def likeness_to_loudest(voices: np.ndarray, loud: np.ndarray) -> np.ndarray:
    """(frames, 2): the cosine of the voice around each frame, near and far, to the loudest voice."""
    return np.column_stack([unit(sums_around(voices, width)) @ unit(loud @ voices) for width in _SMOOTHING_FRAMES])


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _linear(inputs: np.ndarray, name: str) -> np.ndarray:
    return load_weights(WEIGHTS_FILE).linear(inputs, name)
