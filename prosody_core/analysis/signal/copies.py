"""Finding what a response says twice, so that it counts once."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prosody_core.analysis.signal.pitch import STEP_SAMPLES, STEP_SECONDS
from prosody_core.analysis.signal.windows import SPEECH_DB, Signal
from prosody_core.analysis.spans import merge_spans
from prosody_core.analysis.types import Span, Word

_BAND_EDGES = np.geomspace(6, 110, 13).round().astype(int)  # Bins of 31 Hz: the telephone band.
_PATCH_STEPS = 60
_QUERY_STEPS = 10
_SHORTEST_LAG_STEPS = 12
_SAME_SOUND = 0.965
_SLICES_AT_ONCE = 256
_QUERIES_AT_ONCE = 64
_SLICE_SAMPLES = 512
_RECITED_WORDS = 6


def find_copied_sound(signal: Signal) -> tuple[Span, ...]:
    """Stretches whose spectrum matches an earlier one more closely than a person can repeat themselves."""
    loud = signal.intensity.values > SPEECH_DB - 20
    if len(loud) <= _PATCH_STEPS + _SHORTEST_LAG_STEPS:
        return ()
    starts = np.flatnonzero(sliding_window_view(loud, _PATCH_STEPS).mean(axis=1) > 0.25)
    patches = sliding_window_view(_band_levels(signal), _PATCH_STEPS, axis=0)[:, :, 2::5][starts]
    patches -= patches.mean(axis=2, keepdims=True)
    # Loudness rises and falls alike in any two syllables; the spectrum's shape is what tells them apart.
    patches -= 0.7 * patches.mean(axis=1, keepdims=True)
    prints = patches.reshape(len(starts), patches.shape[1] * patches.shape[2])
    prints /= np.linalg.norm(prints, axis=1, keepdims=True) + 1e-3
    queries = np.arange(0, len(starts), _QUERY_STEPS)
    copied = []
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        block = queries[first : first + _QUERIES_AT_ONCE]
        likeness = prints[block] @ prints[: block[-1] + 1].T
        for row, start in zip(likeness, starts[block].tolist(), strict=True):
            if row[: np.searchsorted(starts, start - _SHORTEST_LAG_STEPS)].max(initial=0) > _SAME_SOUND:
                copied.append(Span(start * STEP_SECONDS, (start + _PATCH_STEPS) * STEP_SECONDS))
    return merge_spans(copied)


def find_recited_words(words: Sequence[Word]) -> tuple[Span, ...]:
    """Stretches of several words that have been said before."""
    first_seen: dict[tuple[str, ...], int] = {}
    spans = []
    for index in range(len(words) - _RECITED_WORDS + 1):
        phrase = words[index : index + _RECITED_WORDS]
        if all(word.confidence is not None for word in phrase):
            earlier = first_seen.setdefault(tuple(word.text for word in phrase), index)
            if earlier < index:
                spans.append(Span(phrase[0].start, phrase[-1].end))
    return merge_spans(spans)


def _band_levels(signal: Signal) -> np.ndarray:
    padded = np.pad(signal.samples, (_SLICE_SAMPLES - STEP_SAMPLES) // 2)
    slices = sliding_window_view(padded, _SLICE_SAMPLES)[::STEP_SAMPLES]
    # NumPy's transform stays in single precision only if it scales its result, so the taper undoes that scaling.
    taper = (np.hanning(_SLICE_SAMPLES) * signal.gain * _SLICE_SAMPLES).astype(np.float32)
    spectra = (
        np.fft.rfft(slices[first : first + _SLICES_AT_ONCE] * taper, norm="forward")
        for first in range(0, len(slices), _SLICES_AT_ONCE)
    )
    blocks = [np.add.reduceat(np.abs(spectrum) ** 2, _BAND_EDGES, axis=1)[:, :-1] for spectrum in spectra]
    # The floor keeps noise added after the copying from hiding it.
    return np.log(np.concatenate(blocks) + 0.3)
