"""A test-taker's scores over time, laid out for drawing. Positions are percentages."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from prosody_core.model.scores import Scale
from scoring.models import SCORE_NAMES
from scoring.records.sitting_assembly import AssembledSitting

MOST_POINTS = 60
MOST_LABELS = 8


@dataclass(frozen=True)
class Moment:
    time: datetime
    name: str
    values: dict[str, float | None]
    scale: Scale


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    value: float
    moment: Moment


@dataclass(frozen=True)
class Line:
    points: list[Point]

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(pairwise(self.points))


@dataclass(frozen=True)
class Chart:
    unit: str
    scale: Scale
    lines: dict[str, Line]

    @property
    def labelled(self) -> list[Point]:
        points = self.lines["delivery"].points
        return points[:: -(-len(points) // MOST_LABELS)]


def progress_charts(sittings: list[AssembledSitting]) -> list[Chart]:
    """A chart for each scale: by sitting or, with only one, by response. Give the oldest first."""
    if len(sittings) > 1:
        unit = "sitting"
        moments = [
            Moment(one.record.created_at, one.record.name, figures.scores, figures.scale)
            for one in sittings
            for figures in one.result.by_scale
        ]
    else:
        unit = "response"
        scored = [(one, one.current_score) for only in sittings for one in only.responses if one.current_score]
        moments = [Moment(one.created_at, one.item, score.values, score.scale) for one, score in scored[-MOST_POINTS:]]
    by_scale = defaultdict(list)
    for moment in moments:
        by_scale[moment.scale.low, moment.scale.high].append(moment)
    return [
        Chart(unit, same[-1].scale, {name: _line(same, name) for name in reversed(SCORE_NAMES)})
        for same in by_scale.values()
    ]


def _line(moments: list[Moment], name: str) -> Line:
    low, high = moments[0].scale.low, moments[0].scale.high
    return Line(
        [
            Point(100 * (index + 0.5) / len(moments), 100 * (high - value) / (high - low), value, moment)
            for index, moment in enumerate(moments)
            if (value := moment.values[name]) is not None
        ]
    )
