"""All that a model needs to know of a response."""

from dataclasses import dataclass

import numpy as np

from prosody_core import codec
from prosody_core.versions import FEATURES_VERSION


@dataclass(frozen=True, eq=False)
class Features:
    metrics: dict[str, float | None]
    """The named metrics; None where one is undefined."""
    vector: np.ndarray
    """Pooled encoder vectors and the recogniser's confidence, float16."""
    speech_seconds: float
    """Time spent speaking, without pauses."""
    snr_db: float | None = None
    completeness: float = 1.0
    version: int = FEATURES_VERSION

    def to_bytes(self) -> bytes:
        return codec.to_bytes(self, compression=0)  # The vector hardly compresses, and inflating it is slow.

    @classmethod
    def from_bytes(cls, data: bytes) -> Features:
        return codec.from_bytes(data, cls)
