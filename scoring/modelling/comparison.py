"""How a platform's scores and levels would move under another model. Nothing is changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.statistics import pearson
from prosody_core.model.scores import Scale
from prosody_core.ratings.rated import POINT_NAMES
from scoring.modelling.stored import load_model, score_stored, stored_scale
from scoring.models import Platform, Status, StoredModel
from scoring.records.batching import BATCH

NEWEST = 2000
LARGEST_SHOWN = 10

_COLUMNS = (
    *("pk", "overridden", "sitting__finalised_at", "stored_features__data"),
    *("delivery", "level", "scale_low", "scale_high", "current_score__bands"),
)


class _Pair(NamedTuple):
    response: UUID
    before: float
    after: float
    levels: tuple[float, float]


@dataclass(frozen=True)
class Part:
    """The responses whose current scores are on one scale. Across two scales a change is None, having no meaning."""

    scale: Scale
    compared: int
    same_scale: bool
    mean_before: float
    mean_after: float
    correlation: float | None
    levels_before: tuple[str, ...]
    levels_after: tuple[str, ...]
    moves: list[list[int]]
    """Counts, with a row for each of `levels_before` and a column for each of `levels_after`."""
    largest: list[tuple[UUID, float, float]]
    """The responses that would move most, relative to each scale's length, with their scores before and after."""
    mean_change: float | None = None
    mean_absolute_change: float | None = None
    up: int | None = None
    down: int | None = None
    unchanged: int | None = None

    @property
    def rows(self) -> list[tuple[str, list[int]]]:
        return list(zip(self.levels_before, self.moves, strict=True))

    @property
    def commonest(self) -> int:
        return max(map(max, self.moves))


@dataclass(frozen=True)
class Comparison:
    """Of delivery."""

    total: int
    """The newest scored responses, which were looked at."""
    held: int
    """Overridden or finalised, so they would not move."""
    parts: list[Part]
    """Largest first. There are several between an activation that changes the scale and the next rescoring."""

    @property
    def compared(self) -> int:
        return sum(part.compared for part in self.parts)

    @property
    def incompatible(self) -> int:
        """With no features that the model can use."""
        return self.total - self.held - self.compared


def compare(platform: Platform, candidate: StoredModel | None, *, newest: int | None = NEWEST) -> Comparison:
    """Set the current scores beside those of `candidate`, or of the default for None. Raises `InputError`."""
    model = load_model(platform, candidate)
    scored = platform.responses.filter(status=Status.SCORED).order_by("-pk").values_list(*_COLUMNS, named=True)
    total = held = 0
    by_scale = defaultdict(list)
    for row in islice(_rows(scored), newest):
        total += 1
        if row.overridden or row.sitting__finalised_at:
            held += 1
        elif not isinstance(verdict := score_stored(row.stored_features__data, model, min_speech_seconds=0), Notice):
            pair = _Pair(row.pk, row.delivery, verdict.values["delivery"] or 0.0, (row.level, verdict.level))
            by_scale[stored_scale(row)].append(pair)
    if not by_scale:
        raise InputError("No stored score would move: there are none that are open to rescoring from their features.")
    parts = [_compare_part(pairs, scale, model.scale) for scale, pairs in by_scale.items()]
    return Comparison(total, held, sorted(parts, key=lambda part: -part.compared))


def _rows(newest_first: QuerySet[Any]) -> Iterator[Any]:
    """In batches by key, as a connection pooler may not keep a server-side cursor."""
    batch = list(newest_first[:BATCH])
    while batch:
        yield from batch
        batch = list(newest_first.filter(pk__lt=batch[-1].pk)[:BATCH])


def _compare_part(pairs: list[_Pair], old: Scale, new: Scale) -> Part:
    def shift(pair: _Pair) -> float:
        return abs((pair.after - new.low) / (new.high - new.low) - (pair.before - old.low) / (old.high - old.low))

    before, after = np.array([(pair.before, pair.after) for pair in pairs]).T
    moves = Counter(pair.levels for pair in pairs)
    same_scale = (old.low, old.high, old.levels) == (new.low, new.high, new.levels)
    return Part(
        scale=old,
        compared=len(pairs),
        same_scale=same_scale,
        mean_before=float(before.mean()),
        mean_after=float(after.mean()),
        correlation=pearson(before, after),
        levels_before=_level_labels(old),
        levels_after=_level_labels(new),
        moves=[[moves[first, second] for second in new.levels] for first in old.levels],
        largest=[pair[:3] for pair in nlargest(LARGEST_SHOWN, pairs, key=shift)],
        **(_changes(after - before, moves) if same_scale else {}),
    )


def _level_labels(scale: Scale) -> tuple[str, ...]:
    return scale.names if scale.names in POINT_NAMES.values() else tuple(f"{level:g}" for level in scale.levels)


def _changes(changes: np.ndarray, moves: Counter[tuple[float, float]]) -> dict:
    return {
        "mean_change": float(changes.mean()),
        "mean_absolute_change": float(np.abs(changes).mean()),
        "up": sum(count for (before, after), count in moves.items() if after > before),
        "down": sum(count for (before, after), count in moves.items() if after < before),
        "unchanged": sum(count for (before, after), count in moves.items() if after == before),
    }
