"""Small networks as plain data, applied with NumPy alone."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified units."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_biases: np.ndarray

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """From (rows, inputs) to (rows, outputs)."""
        hidden = np.maximum(rows.astype(np.float32) @ self.hidden_weights + self.hidden_biases, 0)
        return np.asarray(hidden @ self.output_weights + self.output_biases, float)

    def save(self, path: Path) -> None:
        path.write_bytes(save({name: np.ascontiguousarray(value, np.float16) for name, value in vars(self).items()}))


class Weights(dict[str, np.ndarray]):
    """The weights of a network of any shape, named as PyTorch names them."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Weights:
        return cls({name: value.astype(np.float32) for name, value in load(data).items()})

    def linear(self, inputs: np.ndarray, name: str) -> np.ndarray:
        return np.asarray(inputs @ self[f"{name}.weight"].T + self[f"{name}.bias"])


@cache
def load_weights(file: str) -> Weights:
    return Weights.from_bytes((files("prosody_core") / "data" / file).read_bytes())


def shipped_network(file_name: str) -> Network:
    return Network(**load_weights(file_name))


def sums_around(rows: np.ndarray, width: int) -> np.ndarray:
    """For each row, the sum of the odd number `width` of rows that are centred on it."""
    totals = np.cumsum(np.pad(rows, ((width // 2 + 1, width // 2), (0, 0))), axis=0, dtype=float)
    return np.asarray(totals[width:] - totals[:-width], rows.dtype)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
