"""The directions in which a change of microphone, room or line moves `Features.vector`.

A platform's better speakers often have better microphones. Refitting learns nothing along these directions, so it
cannot take one for the other.
"""

from functools import cache
from importlib.resources import files

import numpy as np

CHANNEL_SPACE_FILE = "channel-space.npy"


@cache
def channel_space() -> np.ndarray:
    """Shaped (directions, entries), in the vector's own units. `training.channel_space` makes it."""
    with (files("prosody_core") / "data" / CHANNEL_SPACE_FILE).open("rb") as file:
        return np.asarray(np.load(file), np.float32)


def without_directions(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Each row less its projection on the space that the rows of `directions` span."""
    basis, _ = np.linalg.qr(directions.T)
    return np.asarray(rows - (rows @ basis) @ basis.T)
