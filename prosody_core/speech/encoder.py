"""Whisper's encoder, on a window of any length up to `LONGEST_WINDOW_SECONDS`."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prosody_core.speech.weights import converted_folder, open_session

LONGEST_WINDOW_SECONDS = 22
LAYERS = ("stem", "layers.1", "layers.2", "layers.3", "layers.4", "output")
WIDTH = 512

_FRAME_SAMPLES = 320
_POSITIONS = 1500
# The decoder loops unless silence runs on to the 30 s mark. A few silent frames, given positions
# spread out to that mark, serve as well as the full padding at a fraction of its cost.
_NEAR_PADDING = 25
_MOST_FAR_PADDING = 110
_FAR_SPACING = 10
_TAPER = np.hanning(401)[:-1].astype(np.float32)
_MEL_LEVELS = 2**12


@dataclass(frozen=True, eq=False)
class Encoded:
    layers: np.ndarray
    """(20 ms frames, `LAYERS`, width), each vector standardised."""
    output: np.ndarray
    """(frames and padding, width): what the decoder attends to."""


class Encoder:
    def __init__(self) -> None:
        self._session = open_session("encoder")
        self._mel_filters = np.load(converted_folder() / "mel_filters.npy")

    def encode(self, samples: np.ndarray) -> Encoded:
        """`samples` is at 16 kHz and a whole number of 20 ms frames."""
        frames = len(samples) // _FRAME_SAMPLES
        near = frames + _NEAR_PADDING
        far = min(_MOST_FAR_PADDING, (_POSITIONS - near) // _FAR_SPACING)
        positions = np.r_[np.arange(near), np.linspace(near, _POSITIONS - 1, far).astype(np.int64)]
        mel = log_mel(samples, self._mel_filters, rows=2 * len(positions))
        *layers, output = self._session.run(None, {"mel": mel, "positions": positions})
        return Encoded(np.stack([layer[:frames] for layer in layers], axis=1), output)


def log_mel(samples: np.ndarray, filters: np.ndarray, *, rows: int) -> np.ndarray:
    """Whisper's input, (`rows`, 80), with silence after the sound. Row i is centred on the analysis's 10 ms step i."""
    slices = sliding_window_view(np.pad(samples, 120), len(_TAPER))[::160]
    spectrum = np.fft.rfft(slices * _TAPER)
    # Computed in doubles and then rounded, since processors differ in the last bits of sums and logarithms.
    power = (spectrum.real**2 + spectrum.imag**2) @ filters.T.astype(np.float64)
    level = np.log10(np.pad(power, ((0, rows - len(slices)), (0, 0))) + 1e-10)
    scaled = (np.maximum(level, level.max() - 8) + 4) / 4
    return np.asarray(np.rint(scaled * _MEL_LEVELS) / _MEL_LEVELS, np.float32)
