"""The overview's figures."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.core.cache import cache
from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from prosody_core.model.scores import Scale
from scoring.models import Platform, Response, Status
from scoring.records.search import find_responses, first_id_on

PERIODS = {"days": (14, timedelta(days=1)), "weeks": (13, timedelta(weeks=1))}
SAMPLE = 500
"""A busier day's or week's scores are described from its last this many."""
REASONS_SAMPLE = 2000

_WORTH_CACHING, _CACHE_SECONDS = 10_000, 3600


@dataclass(frozen=True)
class Bucket:
    start: date
    responses: int
    scores: list[float]
    """Delivery, of those in the sample that are scored on the scale shown."""
    levels: list[float]
    """Their stored levels, by which the list of responses filters."""
    other_scales: int

    @property
    def weight(self) -> float:
        """How many responses each sampled one stands for."""
        return max(self.responses / SAMPLE, 1)

    @property
    def quantiles(self) -> dict[str, float] | None:
        if not self.scores:
            return None
        found = np.percentile(self.scores, (10, 25, 50, 75, 90))
        return dict(zip(("low", "lower", "median", "upper", "high"), found.tolist(), strict=True))


def buckets(platform: Platform, period: str, scale: Scale) -> list[Bucket]:
    """Oldest first; the last one ends with today, in UTC."""
    count, width = PERIODS[period]
    end = timezone.now().date() + timedelta(days=1)
    return [_bucket(platform, end - width * back, width, scale) for back in range(count, 0, -1)]


def _bucket(platform: Platform, start: date, width: timedelta, scale: Scale) -> Bucket:
    rows = platform.responses.filter(pk__gte=first_id_on(start), pk__lt=first_id_on(start + width))
    sample = list(rows.order_by("-pk").values_list("delivery", "level", "scale_low", "scale_high", named=True)[:SAMPLE])
    scored: list[Any] = [row for row in sample if row.delivery is not None]
    shown = [row for row in scored if (row.scale_low, row.scale_high) == (scale.low, scale.high)]
    scores, levels = [row.delivery for row in shown], [row.level for row in shown]
    is_over = start + width <= timezone.now().date()
    volume = _count(rows, f"volume:{platform.pk}:{start}:{width.days}") if is_over else rows.count()
    return Bucket(start, volume, scores, levels, len(scored) - len(scores))


def _count(rows: QuerySet[Response], key: str) -> int:
    """Of a stretch that is over, which only an erasure can change."""
    count = cache.get(key) or rows.count()
    if count >= _WORTH_CACHING:
        cache.add(key, count, _CACHE_SECONDS)
    return count


def level_shares(history: list[Bucket], scale: Scale) -> list[tuple[float, float]]:
    """Each level's percentage of the scores."""
    weights: dict[float, float] = dict.fromkeys(scale.levels, 0)
    for bucket in history:
        for level in bucket.levels:
            weights[level] = weights.get(level, 0) + bucket.weight
    total = sum(weights.values())
    return [(level, 100 * weight / total) for level, weight in sorted(weights.items())] if total else []


@dataclass(frozen=True)
class Unscored:
    unscorable: int
    failed: int
    reasons: list[tuple[str, float]]
    """Each code's percentage of the newest unscorable responses, commonest first."""


def unscored(platform: Platform, since: date) -> Unscored:
    rows = find_responses(platform, since=since)
    unscorable = rows.filter(status=Status.UNSCORABLE)
    codes = Counter(unscorable.order_by("-pk").values_list("reason_code", flat=True)[:REASONS_SAMPLE])
    reasons = [(code, 100 * count / codes.total()) for code, count in codes.most_common()]
    return Unscored(unscorable.count(), rows.filter(status=Status.FAILED).count(), reasons)


def job_queue(platform: Platform) -> dict[str, object]:
    """`live` counts what the list of waiting responses holds, whatever their jobs' priority."""
    waiting = find_responses(platform, pending=True).aggregate(live=Count("pk"), oldest=Min("created_at"))
    return waiting | {"batch": platform.jobs.exclude(response__status__in=Response.PENDING).count()}
