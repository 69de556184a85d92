"""How a sitting's items add up to its figures. Nothing here touches the database.

A finalised `SittingResult` is stored as JSON, so a field that is added to these types needs a default.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import fsum
from uuid import UUID

from prosody_core.audio.recording import has_lost_sound
from prosody_core.errors import Notice
from prosody_core.model.scores import SUBSCORES, Scale
from scoring.models.levels import Level, Levels


class ItemState(StrEnum):
    SCORED = "scored"
    NO_CREDIT = "no_credit"
    """The latest attempt has no score, by the test-taker's doing."""
    UNANSWERED = "unanswered"
    PENDING = "pending"
    FAULT = "fault"
    """The latest attempt has no score that can count, by a fault of ours or of the upload."""
    WAIVED = "waived"


JUDGED = (ItemState.SCORED, ItemState.NO_CREDIT)
AT_THE_FLOOR = (ItemState.NO_CREDIT, ItemState.UNANSWERED)
WAIVABLE = (ItemState.FAULT, ItemState.UNANSWERED)
"""An upload that was refused at the door leaves no record, so an unanswered item may be a fault too."""


@dataclass(frozen=True)
class Mark:
    """A response's current score, as far as a sitting needs it."""

    scores: dict[str, float | None]
    credit: float
    completeness: float
    interval: tuple[float, float] | None
    scale: Scale
    overridden: bool = False

    def earned(self, value: float) -> float:
        """A subscore or a bound, drawn towards the floor as `credit` is."""
        return self.scale.low + (value - self.scale.low) * self.completeness


@dataclass(frozen=True)
class Item:
    name: str
    """Empty for a response that was sent with no item. Each of those is an item of its own."""
    state: ItemState
    weight: float = 1.0
    response: UUID | None = None
    """The attempt that counts. None if there was none, or if it has been erased since the sitting was finalised."""
    mark: Mark | None = None
    reason: Notice | None = None
    flags: tuple[Notice, ...] = ()

    @property
    def counts(self) -> bool:
        return self.weight > 0 and (self.mark is not None or self.state in AT_THE_FLOOR)

    @property
    def may_be_cut_short(self) -> bool:
        """Whether the answer is incomplete in a file that lost sound. A person must say whose doing that is."""
        is_reviewed = self.mark is not None and self.mark.overridden
        return has_lost_sound(self.flags) and any(flag.code == "incomplete" for flag in self.flags) and not is_reviewed


@dataclass(frozen=True)
class Figures:
    """What the items on one scale add up to."""

    scores: dict[str, float | None]
    credit: float
    """The same as the delivery in `scores`."""
    interval: tuple[float, float] | None
    completeness: float
    responses: int
    """How many scored responses count."""
    levels: Levels

    @property
    def scale(self) -> Scale:
        return self.levels.scale

    @property
    def ends(self) -> tuple[float, float]:
        return self.levels.ends

    @property
    def level(self) -> Level:
        return self.levels.at(self.credit)


@dataclass(frozen=True)
class SittingResult:
    items: tuple[Item, ...]
    by_scale: tuple[Figures, ...]
    """Scores on different scales are never combined."""

    @property
    def figures(self) -> Figures | None:
        return self.by_scale[0] if len(self.by_scale) == 1 else None


def add_up(
    items: Sequence[Item], levels_of: Callable[[Scale], Levels], active_scale: Callable[[], Scale]
) -> SittingResult:
    """`active_scale` supplies the floor where no item has a score. The last item's scale is listed first."""
    counted = [item for item in items if item.counts]
    scales: dict[tuple[float, float], Scale] = {}
    for item in reversed(counted):
        if item.mark:
            scales.setdefault(_ends(item.mark.scale), item.mark.scale)
    if counted and not scales:
        return SittingResult(tuple(items), (_figures(counted, levels_of(active_scale())),))
    by_scale = (
        _figures([item for item in counted if not item.mark or _ends(item.mark.scale) == ends], levels_of(scale))
        for ends, scale in scales.items()
    )
    return SittingResult(tuple(items), tuple(by_scale))


def _ends(scale: Scale) -> tuple[float, float]:
    return scale.low, scale.high


def _figures(items: Sequence[Item], levels: Levels) -> Figures:
    marks = [item.mark for item in items if item.mark]

    def mean(value: Callable[[Mark], float], *, without_mark: float = levels.scale.low) -> float:
        return _weighted_mean((value(item.mark) if item.mark else without_mark, item.weight) for item in items)

    def subscore(name: str) -> float | None:
        if all(mark.scores.get(name) is None for mark in marks):
            return None
        # Were an answer that is too short for this subscore left out, cutting it short could raise the mean.
        return mean(lambda mark: mark.credit if (value := mark.scores.get(name)) is None else mark.earned(value))

    def bound(side: int) -> float:
        # One speaker's errors run together from item to item, so the interval does not narrow as items are added.
        return mean(lambda mark: mark.earned(mark.interval[side]) if mark.interval else mark.credit)

    credit = mean(lambda mark: mark.credit)
    has_interval = any(mark.interval for mark in marks)
    return Figures(
        scores={"delivery": credit} | {name: subscore(name) for name in SUBSCORES},
        credit=credit,
        interval=(min(bound(0), credit), max(bound(1), credit)) if has_interval else None,
        completeness=mean(lambda mark: mark.completeness, without_mark=0),
        responses=len(marks),
        levels=levels,
    )


def _weighted_mean(weighed: Iterable[tuple[float, float]]) -> float:
    values, weights = zip(*weighed, strict=True)
    return round(fsum(value * weight for value, weight in zip(values, weights, strict=True)) / fsum(weights), 2)
