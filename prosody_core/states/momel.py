"""MOMEL (Hirst and Espesser, 1993): a pitch contour as a few targets joined by a quadratic spline."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import Contour

FIT_SECONDS = 0.3
PARTITION_SECONDS = 0.2
CONSONANT_DIP = 0.05
"""Consonants pull pitch down, never up: values this far under a fitted curve are left out of it."""
OVERSHOOT = 0.1
"""How far, as a share, a target may lie outside the pitch that was measured."""
MIN_SPACING_SECONDS = 0.05
MIN_FRAMES = 5
AUDIBLE_MISS_SEMITONES = 1.5
CORRECTION_PASSES = 3


def find_targets(pitch: Contour) -> tuple[np.ndarray, np.ndarray]:
    """The targets' times and frequencies in hertz; none where too little is voiced."""
    hz = _without_glitches(pitch.values)
    voiced = np.flatnonzero(np.isfinite(hz))
    if len(voiced) < MIN_FRAMES:
        return np.empty(0), np.empty(0)
    candidates = _vertices(hz, round(FIT_SECONDS / pitch.step / 2))
    boundaries = _partition(candidates, round(PARTITION_SECONDS / pitch.step / 2))
    found = [_typical(part) for part in np.split(candidates, boundaries) if np.isfinite(part).any()]

    # A final rise has no vertex, so the original misses it. Both ends of the voicing are therefore targets too.
    spacing = MIN_SPACING_SECONDS / pitch.step
    targets: list[tuple[float, float]] = [(int(voiced[0]), np.median(hz[voiced[:3]]))]
    for frame, height in sorted(found):
        if targets[-1][0] + spacing <= frame <= voiced[-1] - spacing:
            targets.append((frame, height))
    targets.append((int(voiced[-1]), np.median(hz[voiced[-3:]])))
    for _ in range(CORRECTION_PASSES):
        targets = sorted(targets + _corrections(targets, hz, round(spacing)))
    frames, heights = np.array(targets).T
    return (frames + 0.5) * pitch.step, heights


def resynthesise(target_times: np.ndarray, target_hz: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The spline at `times`: level at each of two or more targets, with two parabolas meeting midway between."""
    position = np.interp(times, target_times, np.arange(len(target_times)))
    left = np.minimum(position.astype(int), len(target_times) - 2)
    share = position - left
    eased = np.where(share < 0.5, 2 * share**2, 1 - 2 * (1 - share) ** 2)
    return target_hz[left] + eased * (target_hz[left + 1] - target_hz[left])


def resynthesis_error(pitch: Contour, target_times: np.ndarray, target_hz: np.ndarray) -> float:
    """Root mean square distance in semitones from the spline to every voiced frame."""
    distance = 12 * np.log2(resynthesise(target_times, target_hz, pitch.times) / pitch.values)
    return float(np.sqrt(np.nanmean(distance**2)))


def _corrections(targets: list[tuple[float, float]], hz: np.ndarray, spacing: int) -> list[tuple[float, float]]:
    """What an annotator adds by ear: a target between two others, where the spline stays well off the contour."""
    frames, heights = np.array(targets).T
    misses = np.abs(12 * np.log2(resynthesise(frames, heights, np.arange(len(hz))) / hz))
    sustained = np.nan_to_num(_windows(misses, 2).min(axis=1))
    added = []
    for left, right in pairwise(frames):
        first, last = int(np.ceil(left)) + spacing, int(right) - spacing + 1
        if first < last and sustained[first:last].max() > AUDIBLE_MISS_SEMITONES:
            frame = first + int(sustained[first:last].argmax())
            added.append((float(frame), float(np.median(hz[frame - 2 : frame + 3]))))
    return added


def _without_glitches(hz: np.ndarray) -> np.ndarray:
    padded = np.pad(hz.astype(float), 1, constant_values=np.nan)
    return np.where(hz > (1 + CONSONANT_DIP) * np.maximum(padded[:-2], padded[2:]), np.nan, padded[1:-1])


def _windows(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, constant_values=np.nan), 2 * reach + 1)


def _vertices(hz: np.ndarray, reach: int) -> np.ndarray:
    """For each frame, the (frame, hertz) vertex of the parabola fitted around it; NaN if it has none nearby."""
    windows = _windows(hz, reach)
    kept, values = np.isfinite(windows), np.nan_to_num(windows)
    powers = np.vander(np.linspace(-1, 1, 2 * reach + 1), 3)
    products = powers[:, :, None] * powers[:, None, :]
    while True:
        normal = np.tensordot(kept, products, 1) + 1e-9 * np.eye(3)
        fits = np.linalg.solve(normal, ((kept * values) @ powers)[..., None])[..., 0]
        dips = kept & (values < (1 - CONSONANT_DIP) * (fits @ powers.T))
        if not dips.any():
            break
        kept &= ~dips
    curve, slope, level = fits.T
    with np.errstate(divide="ignore", invalid="ignore"):
        offset = -slope / (2 * curve)
        height = level + slope * offset / 2
    plausible = (height > (1 - OVERSHOOT) * np.nanmin(hz)) & (height < (1 + OVERSHOOT) * np.nanmax(hz))
    usable = plausible & (np.abs(offset) <= 1) & (kept.sum(axis=1) >= MIN_FRAMES)
    return np.where(usable[:, None], np.column_stack([np.arange(len(hz)) + offset * reach, height]), np.nan)


def _partition(candidates: np.ndarray, reach: int) -> list[int]:
    """The frames at which the candidates before and after disagree most."""
    change = np.zeros(len(candidates))
    for coordinate in candidates.T:
        windows = np.ma.masked_invalid(_windows(coordinate, reach))
        distance = np.abs(windows[:, :reach].mean(axis=1) - windows[:, reach:].mean(axis=1))
        if distance.count() and distance.mean() > 0:
            # Candidates on one side only mark the edge of a gap, which also separates targets.
            change += (distance / distance.mean()).filled(2) / 2
    return [first + int(np.argmax(change[first:last])) for first, last in find_runs(change > 1)]


def _typical(candidates: np.ndarray) -> tuple[float, float]:
    """The mean of the candidates within one standard deviation."""
    candidates = candidates[np.isfinite(candidates[:, 0])]
    close = (np.abs(candidates - candidates.mean(axis=0)) <= candidates.std(axis=0) + 1e-9).all(axis=1)
    frame, height = (candidates[close] if close.any() else candidates).mean(axis=0)
    return frame, height
