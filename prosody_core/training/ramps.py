"""Monotone curves as columns of a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from prosody_core.features.metrics import METRICS
from prosody_core.features.types import Features
from prosody_core.model.model import Curve, reliability


@dataclass(frozen=True)
class Rubric:
    """What is expected of a metric before any rating is seen."""

    knots: tuple[float, ...]
    points: float
    """The effect of moving from the first knot to the last."""


class Ramps:
    """Columns that rise from 0 to 1 between two knots, in the metric's expected direction.

    Any weights that are not negative make curves that obey the rubric.
    """

    def __init__(self, rubric: Mapping[str, Rubric], typical: Sequence[Features]) -> None:
        self._rubric = rubric
        self._centres = np.nanmean(self._raw(typical), axis=0)
        self.expected = np.array(
            [each.points / (len(each.knots) - 1) for each in rubric.values() for _ in each.knots[1:]]
        )

    def columns(self, features: Sequence[Features]) -> np.ndarray:
        metrics = [name for name, each in self._rubric.items() for _ in each.knots[1:]]
        return np.nan_to_num(self._raw(features) - self._centres) * [
            [reliability(each, name) for name in metrics] for each in features
        ]

    def curves(self, weights: np.ndarray) -> tuple[Curve, ...]:
        curves, first = [], 0
        for name, each in self._rubric.items():
            stop = first + len(each.knots) - 1
            own, first = slice(first, stop), stop
            points = METRICS[name].direction * np.r_[0, np.cumsum(weights[own])] - weights[own] @ self._centres[own]
            curves.append(Curve(name, each.knots, tuple(points.round(4).tolist())))
        return tuple(curves)

    def _raw(self, features: Sequence[Features]) -> np.ndarray:
        columns = []
        for name, each in self._rubric.items():
            values = np.array([one.metrics[name] for one in features], dtype=float)[:, None]
            columns.append(METRICS[name].direction * ((values - each.knots[:-1]) / np.diff(each.knots)).clip(0, 1))
        return np.hstack(columns)
