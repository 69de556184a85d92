"""What a model says of a response, and the scale it says it on."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

from prosody_core.errors import Notice

SUBSCORES = ("fluency", "intonation", "rhythm", "pronunciation")
GENERAL_TERM = "general_impression"


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    cuts: tuple[float, ...]
    """A score at or above a cut is in the next level up."""
    levels: tuple[float, ...]
    """Each band's number, lowest first: one more than there are cuts."""
    names: tuple[str, ...] = ()
    """What raters call the levels, where that is not their numbers: A1 to C2, say."""

    def level(self, score: float) -> float:
        return self.levels[bisect_right(self.cuts, score)]


def standings_of(values: Mapping[str, float | None], low: float, high: float) -> dict[str, float]:
    """Each known subscore as a share of the scale."""
    return {name: (value - low) / (high - low) for name in SUBSCORES if (value := values.get(name)) is not None}


def credit_for(delivery: float, completeness: float, *, floor: float) -> float:
    """What an answer is worth: its delivery, drawn towards the floor by the share of the task that is missing."""
    return round(floor + (delivery - floor) * completeness, 2)


DEFAULT_SCALE = Scale(0, 10, cuts=(2.5, 4.5, 6.5, 8.5), levels=(1, 2, 3, 4, 5))


@dataclass(frozen=True)
class Contribution:
    name: str
    """A metric, a subscore or `GENERAL_TERM`."""
    points: float
    """How far it moved the score from that of a typical training response."""


@dataclass(frozen=True)
class Scores:
    model: str
    values: dict[str, float | None]
    """`delivery` and each of `SUBSCORES`. A subscore that could not be measured is None."""
    level: float
    interval: tuple[float, float]
    explanations: dict[str, tuple[Contribution, ...]]
    """For each score, largest effect first."""
    flags: tuple[Notice, ...] = ()
    """The model's own doubts, beside those of the analysis."""
    completeness: float = 1.0
    floor: float = 0.0
    ceiling: float = 10.0
    """The ends of the model's scale."""

    @property
    def standings(self) -> dict[str, float]:
        return standings_of(self.values, self.floor, self.ceiling)

    @property
    def credit(self) -> float:
        return credit_for(self.values["delivery"] or 0.0, self.completeness, floor=self.floor)
