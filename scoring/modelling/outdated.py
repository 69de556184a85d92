"""Which responses are out of date."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

import msgspec
from django.db.models import Q, QuerySet

from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION
from scoring.models import Platform, Response, Status


@dataclass(frozen=True)
class Selection:
    """Limits on what a run looks at. Runs outlive erasure, so a test-taker is given by primary key."""

    item: str | None = None
    test_taker: int | None = None
    since: date | None = None
    until: date | None = None
    """The last day of upload included, in UTC."""
    retry_failed: bool = False

    def to_options(self) -> dict[str, Any]:
        return {name: value for name, value in msgspec.to_builtins(self).items() if value not in (None, False)}

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> "Selection":
        return msgspec.convert(options, cls)

    def condition(self) -> Q:
        limits = {
            "item": self.item,
            "test_taker": self.test_taker,
            "created_at__gte": self.since and datetime.combine(self.since, time.min, UTC),
            "created_at__lte": self.until and datetime.combine(self.until, time.max, UTC),
        }
        return Q(**{lookup: value for lookup, value in limits.items() if value is not None})


def outdated(platform: Platform, model_name: str, selection: Selection) -> QuerySet[Response]:
    """Responses that another model scored, or an earlier analysis measured. One with a job is being seen to."""
    has_score, has_audio = Q(machine_score__isnull=False), ~Q(audio_name="")
    long_enough = Q(speech_seconds__gte=platform.min_speech_seconds or 0)
    other_model = ~Q(machine_model=model_name) & (has_score | (Q(stored_features__isnull=False) & long_enough))
    old_analysis = Q(analysis_version__lt=ANALYSIS_VERSION) | Q(stored_features__version__lt=FEATURES_VERSION)
    wanted = other_model | (old_analysis & (has_audio | has_score))
    if selection.retry_failed:
        wanted |= Q(status=Status.FAILED) & has_audio
    return platform.responses.filter(wanted, selection.condition(), job=None)
