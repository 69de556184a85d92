"""How a platform's scores and levels would move under another model. Nothing is changed."""

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from uuid import UUID

import numpy as np

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.statistics import pearson
from scoring.modelling.stored import load_model, score_stored, stored_scale
from scoring.models import Platform, Status, StoredModel

NEWEST = 2000
LARGEST_SHOWN = 10

_COLUMNS = (
    *("pk", "overridden", "sitting__finalised_at", "stored_features__data"),
    *("delivery", "level", "scale_low", "scale_high", "current_score__bands"),
)


@dataclass(frozen=True)
class Comparison:
    """Of delivery. Across two scales a change has no meaning: those fields are None."""

    total: int
    """The newest scored responses, which were looked at."""
    compared: int
    held: int
    """Overridden or finalised, so they would not move."""
    incompatible: int
    """With no features that the model can use, or on another scale than the newest score."""
    same_scale: bool
    mean_before: float
    mean_after: float
    correlation: float | None
    levels_before: tuple[float, ...]
    levels_after: tuple[float, ...]
    moves: list[list[int]]
    """Counts, with a row for each of `levels_before` and a column for each of `levels_after`."""
    largest: list[tuple[UUID, float, float]]
    """The responses that would move most, relative to each scale's length, with their scores before and after."""
    mean_change: float | None = None
    mean_absolute_change: float | None = None
    up: int | None = None
    down: int | None = None
    unchanged: int | None = None


def compare(platform: Platform, candidate: StoredModel | None, *, newest: int | None = NEWEST) -> Comparison:
    """Set the current scores beside those of `candidate`, or of the default for None. Raises `InputError`."""
    model = load_model(platform, candidate)
    scored = platform.responses.filter(status=Status.SCORED).order_by("-pk").values_list(*_COLUMNS, named=True)
    old, new = None, model.scale
    total = held = 0
    pairs: list[tuple[UUID, float, float]] = []
    moves: Counter[tuple[float, float]] = Counter()
    for row in scored[:newest].iterator(500):
        total += 1
        if row.overridden or row.sitting__finalised_at:
            held += 1
            continue
        old = old or stored_scale(row)
        verdict = score_stored(row.stored_features__data, model, min_speech_seconds=0)
        if not isinstance(verdict, Notice) and stored_scale(row) == old:
            pairs.append((row.pk, row.delivery, verdict.values["delivery"] or 0.0))
            moves[row.level, verdict.level] += 1
    if old is None or not pairs:
        raise InputError("No stored score would move: there are none that are open to rescoring from their features.")

    def shift(pair: tuple[UUID, float, float]) -> float:
        return abs((pair[2] - new.low) / (new.high - new.low) - (pair[1] - old.low) / (old.high - old.low))

    before, after = np.array([pair[1:] for pair in pairs]).T
    return Comparison(
        total=total,
        compared=len(pairs),
        held=held,
        incompatible=total - held - len(pairs),
        same_scale=old == new,
        mean_before=float(before.mean()),
        mean_after=float(after.mean()),
        correlation=pearson(before, after),
        levels_before=old.levels,
        levels_after=new.levels,
        moves=[[moves[first, second] for second in new.levels] for first in old.levels],
        largest=nlargest(LARGEST_SHOWN, pairs, key=shift),
        **(_changes(after - before, moves) if old == new else {}),
    )


def _changes(changes: np.ndarray, moves: Counter[tuple[float, float]]) -> dict:
    return {
        "mean_change": float(changes.mean()),
        "mean_absolute_change": float(np.abs(changes).mean()),
        "up": sum(count for (before, after), count in moves.items() if after > before),
        "down": sum(count for (before, after), count in moves.items() if after < before),
        "unchanged": sum(count for (before, after), count in moves.items() if after == before),
    }
