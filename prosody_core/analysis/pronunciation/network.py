"""The networks that judge phones and word stress, in NumPy. `training/pronunciation` fits them."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from prosody_core.analysis.pronunciation.inputs import CONSONANT, FrameBasis, PhoneInputs, local_mean
from prosody_core.network import Weights, load_weights, sigmoid

WEIGHTS_FILE = "pronunciation.safetensors"
FOLDS = 5
BLOCKS = 2
OUTPUTS = ("phone", "word", "pronunciation", "delivery", "fluency")
"""Each phone's accuracy, its word's, and its sentence's three ratings. The last two only help the fit."""
IMPOSSIBLE = -30.0
"""A logit that is finite, so that a sum over nothing is too."""


def fold_of(speaker: str) -> int:
    """Which of the networks was fitted without this training speaker."""
    return zlib.crc32(speaker.encode()) % FOLDS


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each array has a row for each phone."""

    marks: np.ndarray
    """From 0 to 10, for each of `OUTPUTS`."""
    said: np.ndarray
    """The probability that it is each of `PHONES`, from its sound alone."""
    stressed: np.ndarray
    """The probability that it is its word's stressed vowel, from its sound alone."""


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One network for each fold of the training speakers. Their predictions are averaged."""

    basis: FrameBasis
    weights: dict[str, np.ndarray]
    """Each has the networks along its first axis."""

    @classmethod
    def of(cls, stored: Weights) -> Ensemble:
        weights = dict(stored)
        return cls(FrameBasis(weights.pop("centre"), weights.pop("components")), weights)

    def without(self, speaker: str) -> Ensemble:
        """Only the network that never heard this training speaker."""
        return replace(self, weights={name: value[[fold_of(speaker)]] for name, value in self.weights.items()})

    def predict(self, inputs: PhoneInputs) -> Predictions:
        said = self._linear(inputs.sound, "identify")
        said = np.exp(said - said.max(axis=2, keepdims=True))
        said /= said.sum(axis=2, keepdims=True)
        marks = 10 * sigmoid(self._mark(inputs, said))
        return Predictions(marks.mean(axis=0), said.mean(axis=0), self._stressed(inputs).mean(axis=0))

    def _mark(self, inputs: PhoneInputs, said: np.ndarray) -> np.ndarray:
        right = (said * inputs.accepted).sum(axis=2)
        identity = np.stack([right, np.log(right + 1e-3) / 3 + 1, said.max(axis=2)], axis=2)
        hidden = self._linear(inputs.sound, "sound") * (1 + self.weights["gain.weight"][:, inputs.expected])
        hidden += self.weights["phone.weight"][:, inputs.expected] + self.weights["stress.weight"][:, inputs.stress]
        hidden = np.maximum(hidden + self._linear(inputs.cues, "cues") + self._linear(identity, "identity"), 0)
        for index in range(BLOCKS):
            padded = np.pad(hidden, ((0, 0), (1, 1), (0, 0)))
            hidden += np.maximum(self._linear(np.dstack([padded[:, :-2], hidden, padded[:, 2:]]), f"blocks.{index}"), 0)
        starts, sizes = inputs.word_starts, np.bincount(inputs.word).astype(np.float32)
        words = np.add.reduceat(hidden, starts, axis=1) / sizes[:, None], np.maximum.reduceat(hidden, starts, axis=1)
        nearby = np.stack([local_mean(each) for each in hidden])  # One network at a time, as it sums in doubles.
        context = np.dstack([hidden, np.dstack(words)[:, inputs.word], nearby])
        return self._linear(hidden + np.maximum(self._linear(context, "context"), 0), "marks")

    def _stressed(self, inputs: PhoneInputs) -> np.ndarray:
        hidden = np.maximum(self._linear(np.hstack([inputs.sound, inputs.stress_cues]), "stress_hidden"), 0)
        logits = np.where(inputs.stress == CONSONANT, IMPOSSIBLE, self._linear(hidden, "stress_output")[..., 0])
        return np.asarray(np.exp(logits - np.logaddexp.reduceat(logits, inputs.word_starts, axis=1)[:, inputs.word]))

    def _linear(self, rows: np.ndarray, name: str) -> np.ndarray:
        """To (networks, phones, outputs)."""
        return np.asarray(rows @ self.weights[f"{name}.weight"].swapaxes(1, 2) + self.weights[f"{name}.bias"][:, None])


def shipped_ensemble() -> Ensemble:
    return Ensemble.of(load_weights(WEIGHTS_FILE))
