"""Confidence intervals from resampling test-takers, whose responses are not independent of each other."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.95
MIN_SPEAKERS = 5
MOST_RESAMPLES = 1000
FEWEST_RESAMPLES = 200
_ROWS_RESAMPLED = 2_500_000
"""Large samples have narrow intervals, which fewer resamples place well enough."""
_DEFINED_SHARE = 0.9


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None


def bootstrap[Key: Hashable](
    measure: Callable[[np.ndarray], Mapping[Key, float | None]], speakers: np.ndarray
) -> dict[Key, Estimate]:
    """Percentile intervals for each statistic that `measure` computes from an array of row numbers.

    `speakers` labels each row. The same input always gives the same intervals.
    """
    values = measure(np.arange(len(speakers)))
    _, codes, sizes = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(sizes) < MIN_SPEAKERS:
        return {key: Estimate(value) for key, value in values.items()}
    random = np.random.default_rng(0)
    resamples = []
    for _ in range(np.clip(_ROWS_RESAMPLED // len(codes), FEWEST_RESAMPLES, MOST_RESAMPLES)):
        times_drawn = np.bincount(random.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        resamples.append(measure(np.repeat(np.arange(len(codes)), times_drawn[codes])))
    return {key: _estimate(value, [resample[key] for resample in resamples]) for key, value in values.items()}


def _estimate(value: float | None, resampled: list[float | None]) -> Estimate:
    defined = [each for each in resampled if each is not None]
    if value is None or len(defined) < _DEFINED_SHARE * len(resampled):
        return Estimate(value)
    low, high = np.quantile(defined, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(value, float(low), float(high))
