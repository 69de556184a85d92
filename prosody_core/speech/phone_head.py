"""A small network on the encoder's frames that says, every 10 ms, which phone is being spoken."""

from dataclasses import dataclass

import numpy as np

from prosody_core.network import load_weights
from prosody_core.speech.phones import CLASSES, PARTS, VOWELS

INPUT_LAYERS = 5
DILATIONS = (1, 2, 1)
WEIGHTS_FILE = "phone-head.safetensors"


@dataclass(frozen=True, eq=False)
class PhoneScores:
    """Log probabilities, (10 ms steps, `CLASSES`)."""

    any_accent: np.ndarray
    """Fitted on learners too, and so the one to align with."""
    native: np.ndarray
    """Fitted on native speakers of LibriSpeech only, and so the one to compare with."""


def log_priors() -> np.ndarray:
    """The log of each class's share of the training steps."""
    return load_weights(WEIGHTS_FILE)["log_priors"]


class PhoneHead:
    def __init__(self) -> None:
        self._weights = load_weights(WEIGHTS_FILE)

    def classify(self, layers: np.ndarray) -> PhoneScores:
        hidden = np.maximum(self._weights.linear(layers[:, :INPUT_LAYERS].reshape(len(layers), -1), "project"), 0)
        for index, reach in enumerate(DILATIONS):
            padded = np.pad(hidden, ((reach, reach), (0, 0)))
            context = np.hstack([padded[: -2 * reach], hidden, padded[2 * reach :]])
            hidden = hidden + np.maximum(self._weights.linear(context, f"blocks.{index}"), 0)
        return PhoneScores(self._log_probabilities(hidden, "any_accent"), self._log_probabilities(hidden, "native"))

    def _log_probabilities(self, hidden: np.ndarray, name: str) -> np.ndarray:
        logits = self._weights.linear(hidden, name).reshape(-1, CLASSES)
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


def phone_probabilities(log_probabilities: np.ndarray) -> np.ndarray:
    """(steps, `PHONES`), with each phone's parts added up and silence left out."""
    parts = np.exp(log_probabilities[:, 1:])
    return np.asarray(sum(parts[:, part::PARTS] for part in range(PARTS)))  # Far quicker than a sum along a short axis.


def find_vowels(log_probabilities: np.ndarray) -> np.ndarray:
    """The steps at which a vowel is at its middle, found with no transcript."""
    middles = np.exp(log_probabilities[:, 2 : PARTS * len(VOWELS) : PARTS]).sum(axis=1)
    inside = np.convolve(middles, np.ones(3) / 3)[1:-1] > 0.3
    return np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2).sum(axis=1) // 2
