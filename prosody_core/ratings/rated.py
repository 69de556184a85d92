"""Human ratings, and the scale that they are given on."""

import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from prosody_core.errors import InputError
from prosody_core.model.scores import DEFAULT_SCALE, SUBSCORES, Scale

SCORES = ("delivery", *SUBSCORES)
MOST_LEVELS = 20
CEFR = "cefr"
POINT_NAMES = {CEFR: ("A1", "A2", "B1", "B2", "C1", "C2")}
"""The scales whose points have names. They are numbered from 1."""

_STEPS = (1, 0.5, 0.25, 0.1)
_NUMBER = r"\s*(-?\d{1,6}(?:\.\d+)?)\s*"


@dataclass(frozen=True)
class RatingScale:
    low: float = 0
    high: float = 10
    step: float = 1
    """The smallest difference that a rater can express."""
    name: str = ""
    """A key of `POINT_NAMES`, or empty for a scale of plain numbers."""

    def __post_init__(self) -> None:
        if not 0 < self.step <= self.high - self.low:
            raise InputError("A scale must rise from its low end to its high end by at least one step")

    def __str__(self) -> str:
        if self.name:
            return f"{self.name.upper()} {self.show(self.low)} to {self.show(self.high)}"
        return f"{self.low:g} to {self.high:g}" + (f" in steps of {self.step:g}" if self.step != 1 else "")

    @classmethod
    def parse(cls, text: str) -> RatingScale:
        """From `1-4`, `0-9:0.5`, `ielts` or `cefr`."""
        name = text.strip().lower()
        if name == "ielts":
            return cls(0, 9, 0.5)
        if name in POINT_NAMES:
            return cls(1, len(POINT_NAMES[name]), 1, name)
        match = re.fullmatch(f"{_NUMBER}-{_NUMBER}(?::{_NUMBER})?", text)
        if match is None:
            raise InputError(f"Write the scale as ielts, cefr, or LOW-HIGH[:STEP] such as 1-4 or 0-9:0.5, not {text!r}")
        low, high, step = map(float, match.groups("1"))
        scale = cls(low, high, step)
        scale.check_step()
        return scale

    @classmethod
    def spanning(cls, ratings: Collection[float]) -> RatingScale:
        """The narrowest scale with whole ends that holds these ratings."""
        values = set(ratings)
        step = next((step for step in _STEPS if all(_is_whole(value / step) for value in values)), 1)
        low = math.floor(min(values))
        return cls(low, max(math.ceil(max(values)), low + 1), step)

    @classmethod
    def of(cls, scale: Scale) -> RatingScale:
        """The scale that a model was fitted to."""
        for name, point_names in POINT_NAMES.items():
            if scale.names == point_names:
                return cls.parse(name)
        levels_are_points = (scale.levels[0], scale.levels[-1]) == (scale.low, scale.high)
        return cls(scale.low, scale.high, round(scale.levels[1] - scale.levels[0], 6) if levels_are_points else 1)

    def check_step(self) -> None:
        """Apart from the constructor, because a platform may have stored such a step before it was refused."""
        if not self.has_point(self.high):
            raise InputError(f"Steps of {self.step:g} from {self.low:g} do not end at {self.high:g}")

    @property
    def point_names(self) -> tuple[str, ...]:
        return POINT_NAMES.get(self.name, ())

    @property
    def points(self) -> tuple[float, ...]:
        """Every rating that a rater can give."""
        steps = round((self.high - self.low) / self.step)
        return (*(round(self.low + index * self.step, 6) for index in range(steps)), self.high)

    def has_point(self, value: float) -> bool:
        return self.low <= value <= self.high and _is_whole((value - self.low) / self.step)

    def show(self, rating: float) -> str:
        """A point's name if it has one, and otherwise the number."""
        return self.point_names[round(rating) - 1] if self.name and self.has_point(rating) else f"{rating:g}"

    def point_named(self, text: str) -> float | None:
        name = unicodedata.normalize("NFKC", text).strip().upper()
        return self.point_names.index(name) + 1.0 if name in self.point_names else None

    def matches(self, scale: Scale) -> bool:
        return (self.low, self.high) == (scale.low, scale.high)

    def to_model_scale(self) -> Scale:
        """Each point that a rater can give is a level. A scale too fine for that gets five equal bands."""
        if self == RatingScale():
            return DEFAULT_SCALE
        if round((self.high - self.low) / self.step) >= MOST_LEVELS:
            cuts = tuple(round(self.low + (self.high - self.low) * band / 5, 6) for band in range(1, 5))
            return Scale(self.low, self.high, cuts, levels=(1, 2, 3, 4, 5))
        cuts = tuple(round((lower + upper) / 2, 6) for lower, upper in pairwise(self.points))
        levels = tuple(int(point) if _is_whole(point) else point for point in self.points)
        return Scale(self.low, self.high, cuts, levels, names=self.point_names)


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
