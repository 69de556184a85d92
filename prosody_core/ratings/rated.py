"""Human ratings, and the scale that they are given on."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from prosody_core.errors import InputError
from prosody_core.model.scores import DEFAULT_SCALE, SUBSCORES, Scale

SCORES = ("delivery", *SUBSCORES)
MOST_LEVELS = 20

_STEPS = (1, 0.5, 0.25, 0.1)
_NUMBER = r"\s*(-?\d{1,6}(?:\.\d+)?)\s*"


@dataclass(frozen=True)
class RatingScale:
    low: float = 0
    high: float = 10
    step: float = 1
    """The smallest difference that a rater can express."""

    def __post_init__(self) -> None:
        if not 0 < self.step <= self.high - self.low:
            raise InputError("A scale must rise from its low end to its high end by at least one step")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + (f" in steps of {self.step:g}" if self.step != 1 else "")

    @classmethod
    def parse(cls, text: str) -> "RatingScale":
        """From `1-4`, `0-9:0.5` or `ielts`."""
        if text.strip().lower() == "ielts":
            return cls(0, 9, 0.5)
        match = re.fullmatch(f"{_NUMBER}-{_NUMBER}(?::{_NUMBER})?", text)
        if match is None:
            raise InputError(f"Write the scale as LOW-HIGH or LOW-HIGH:STEP, such as 1-4 or 0-9:0.5, not {text!r}")
        return cls(*(float(number) for number in match.groups("1")))

    @classmethod
    def spanning(cls, ratings: Collection[float]) -> "RatingScale":
        """The narrowest scale with whole ends that holds these ratings."""
        values = set(ratings)
        step = next((step for step in _STEPS if all(_is_whole(value / step) for value in values)), 1)
        low = math.floor(min(values))
        return cls(low, max(math.ceil(max(values)), low + 1), step)

    @classmethod
    def of(cls, scale: Scale) -> "RatingScale":
        """The scale that a model was fitted to."""
        levels_are_points = (scale.levels[0], scale.levels[-1]) == (scale.low, scale.high)
        return cls(scale.low, scale.high, round(scale.levels[1] - scale.levels[0], 6) if levels_are_points else 1)

    def matches(self, scale: Scale) -> bool:
        return (self.low, self.high) == (scale.low, scale.high)

    def to_model_scale(self) -> Scale:
        """Each point that a rater can give is a level. A scale too fine for that gets five equal bands."""
        if self == RatingScale():
            return DEFAULT_SCALE
        steps = round((self.high - self.low) / self.step)
        if steps >= MOST_LEVELS:
            cuts = tuple(round(self.low + (self.high - self.low) * band / 5, 6) for band in range(1, 5))
            return Scale(self.low, self.high, cuts, levels=(1, 2, 3, 4, 5))
        levels = (*(round(self.low + index * self.step, 6) for index in range(steps)), self.high)
        cuts = tuple(round((lower + upper) / 2, 6) for lower, upper in pairwise(levels))
        return Scale(self.low, self.high, cuts, tuple(int(level) if _is_whole(level) else level for level in levels))


@dataclass(frozen=True)
class Rated:
    """What people made of one response."""

    speaker: str
    ratings: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each of `SCORES` that was rated, each rater's rating."""
    groups: dict[str, str] = field(default_factory=dict)
    resolved: dict[str, float] = field(default_factory=dict)
    """Final ratings, where the source gives them beside or instead of each rater's."""

    def reference(self, score: str) -> float | None:
        """What a model should say: the resolved rating, or else the raters' median."""
        if score in self.resolved:
            return self.resolved[score]
        return median(self.ratings[score].values()) if self.ratings.get(score) else None


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) < 1e-6
