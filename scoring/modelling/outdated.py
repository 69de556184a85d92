"""Which responses are out of date."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any
from uuid import UUID

import msgspec
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from prosody_core.model.scoring import MIN_SPEECH_SECONDS
from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION
from scoring.modelling.models import SettledResponse
from scoring.models import Platform, Response, Status

_ROUNDING_SECONDS = 0.005  # A response keeps its seconds of speech to two decimals.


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
    def from_options(cls, options: dict[str, Any]) -> Selection:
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
    """Responses with another model's score, earlier levels or an earlier analysis, which rescoring has yet to try.

    One with a job is being seen to.
    """
    behind = _behind(platform, model_name)
    if selection.retry_failed:
        wanted = behind | (Q(status=Status.FAILED) & ~Q(audio_name=""))
    else:
        wanted = behind & ~Q(Exists(_settled(platform, model_name)))
    return platform.responses.filter(wanted, selection.condition(), job=None)


def left_behind(platform: Platform, model_name: str, selection: Selection) -> QuerySet[Response]:
    """Responses whose score is out of date, and which rescoring has already tried."""
    is_left = _behind(platform, model_name) & Exists(_settled(platform, model_name))
    return platform.responses.filter(is_left, selection.condition(), machine_score__isnull=False, job=None)


def settle(platform: Platform, model_name: str, response_ids: Collection[UUID]) -> None:
    """Keep later runs from trying these again to no purpose."""
    basis = _basis(platform, model_name)
    scores = Response.objects.filter(pk__in=response_ids).values_list("pk", "machine_score")
    SettledResponse.objects.bulk_create(
        (SettledResponse(response_id=pk, basis=basis, machine_score_id=score_id or 0) for pk, score_id in scores),
        update_conflicts=True,
        unique_fields=["response"],
        update_fields=["basis", "machine_score_id"],
    )


def _behind(platform: Platform, model_name: str) -> Q:
    has_score, has_audio = Q(machine_score__isnull=False), ~Q(audio_name="")
    long_enough = Q(speech_seconds__gte=_minimum_seconds(platform) - _ROUNDING_SECONDS)
    other_model = ~Q(machine_model=model_name) & (has_score | (Q(stored_features__isnull=False) & long_enough))
    old_analysis = Q(analysis_version__lt=ANALYSIS_VERSION) & (has_audio | has_score)
    old_levels = Q(machine_score__created_at__lt=platform.levels_changed_at) if platform.levels_changed_at else Q()
    return other_model | old_analysis | old_levels | Q(stored_features__version__lt=FEATURES_VERSION)


def _settled(platform: Platform, model_name: str) -> QuerySet[SettledResponse]:
    score_id = Coalesce(OuterRef("machine_score"), 0, output_field=BigIntegerField())
    return SettledResponse.objects.filter(
        pk=OuterRef("pk"), basis=_basis(platform, model_name), machine_score_id=score_id
    )


def _basis(platform: Platform, model_name: str) -> str:
    levels = platform.levels_changed_at.timestamp() if platform.levels_changed_at else 0
    return f"{model_name} {ANALYSIS_VERSION} {FEATURES_VERSION} {_minimum_seconds(platform):g} {levels}"


def _minimum_seconds(platform: Platform) -> float:
    return max(platform.min_speech_seconds or 0, MIN_SPEECH_SECONDS)
