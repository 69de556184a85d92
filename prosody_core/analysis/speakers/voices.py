"""Whether more than one person speaks."""

from functools import cache
from importlib.resources import files

import numpy as np

from prosody_core.analysis.types import Analysis, EncoderFrames

VOICE_SPACE_FILE = "voice-space.npy"

_PIECE_FRAMES = 100
_FEWEST_PIECES = 2
_SMALLEST_SHARE = 0.1


def voice_pieces(analysis: Analysis, frames: EncoderFrames) -> np.ndarray:
    """The mean of the encoder's lowest kept layer over each two seconds or so of speech."""
    vectors = np.concatenate([frames.between(run.start, run.end)[:, 0] for run in analysis.runs()])
    pieces = np.array_split(vectors, max(1, len(vectors) // _PIECE_FRAMES))
    return np.array([piece.mean(axis=0, dtype=np.float32) for piece in pieces])


def distance_between_voices(analysis: Analysis, frames: EncoderFrames) -> float | None:
    """How far apart the two most unlike parts of the speech sound, beyond what chance would give.

    The unit is the spread of one speaker's pieces. None under 8 s of speech.
    """
    pieces = voice_pieces(analysis, frames)
    count = len(pieces)
    fewest = max(_FEWEST_PIECES, round(_SMALLEST_SHARE * count))
    if count < 2 * fewest:
        return None
    voices = pieces @ _voice_space()
    voices -= voices.mean(axis=0)
    ordered = voices[np.argsort(voices @ np.linalg.svd(voices, full_matrices=False)[2][0])]
    sizes = np.arange(fewest, count - fewest + 1)
    chance = 1 / sizes + 1 / (count - sizes)
    squares = (ordered.cumsum(axis=0)[sizes - 1] ** 2).mean(axis=1) * chance**2
    best = (squares / chance).argmax()
    return float(np.sqrt(max(0, squares[best] - 2 * chance[best])))


@cache
def _voice_space() -> np.ndarray:
    with (files("prosody_core") / "data" / VOICE_SPACE_FILE).open("rb") as file:
        return np.asarray(np.load(file))
