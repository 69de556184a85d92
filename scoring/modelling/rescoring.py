"""Bringing a platform's stored scores up to date, a batch at a time."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import transaction

from prosody_core.errors import InputError, Notice
from prosody_core.model.scores import Scale, Scores
from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION
from scoring.jobs.queue import reanalyse
from scoring.modelling import leases
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection, outdated
from scoring.modelling.stored import score_stored, stored_scale
from scoring.models import Platform, Status
from scoring.records.history import append_scores
from scoring.records.locks import lock_responses

if TYPE_CHECKING:
    from prosody_core.model.model import Model

logger = logging.getLogger(__name__)

BATCH = 500

_COLUMNS = (
    *("pk", "status", "audio_name", "analysis_version", "machine_model", "overridden", "sitting__finalised_at"),
    *("delivery", "level", "scale_low", "scale_high", "current_score__bands"),
    *("stored_features__version", "stored_features__data"),
)
_OUTCOMES = {
    "rescored": "rescored from stored features",
    "level_up": "of them moved up a level or more",
    "level_down": "of them moved down a level or more",
    "new_scale": "of them moved to another scale",
    "newly_scored": "of them had no score before",
    "held": "given a new score in their history only: they are overridden or their sitting is finalised",
    "from_audio": "queued to be analysed again from their audio",
    "audio_gone": "left with their old score: the audio is gone and the stored features do not fit the model",
    "old_analysis": "left on an earlier analysis: the audio is gone",
    "refused": "left with their old score: the model or the present analysis would not score them",
    "faults": "left as they were, because of a fault that is in the log",
}


@dataclass
class _Plan:
    """What to do with one batch."""

    scores: dict[UUID, Scores] = field(default_factory=dict)
    from_audio: list[UUID] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    absolute_change: float = 0


def rescore(run: Run, on_progress: Callable[[Run], None]) -> None:
    """Carry on from where the run stopped. Each batch commits together with the run's cursor and counts."""
    selection = Selection.from_options(run.options)
    while True:
        platform, model = _load(run.platform_id)
        if run.report.get("model") != model.name:
            # At the start, and again if another model is activated meanwhile: that outdates the work done so far.
            total = outdated(platform, model.name, selection).count()
            leases.record(run, cursor=None, done=0, total=total, report={"model": model.name})
        on_progress(run)
        # Ids first, from the index alone: given the whole condition, PostgreSQL scans the archive for every batch.
        remaining = platform.responses.filter(selection.condition(), pk__gt=run.cursor or UUID(int=0))
        ids = list(remaining.order_by("pk").values_list("pk", flat=True)[:BATCH]) if run.total else []
        if not ids:
            leases.record(run, total=run.done)
            return leases.finish(run)
        rows = outdated(platform, model.name, selection).filter(pk__in=ids).values_list(*_COLUMNS, named=True)
        plan = _Plan()
        for row in rows:
            _plan_response(plan, row, platform, model)
        _commit(run, plan, ids[-1], len(rows), model.scale)


def describe(run: Run) -> list[str]:
    """A rescoring's report, in sentences."""
    report, would = run.report, "would be " if run.dry_run else ""
    lines = ["Dry run: nothing was changed."] if run.dry_run else []
    if "model" in report:
        lines.append(f"Out of date for {report['model']}: {run.total:,}." if run.total else "Nothing was out of date.")
    for outcome, phrase in _OUTCOMES.items():
        if report.get(outcome):
            lines.append(f"{report[outcome]:,} {'' if phrase.startswith('of them') else would}{phrase}.")
    if report.get("compared"):
        lines.append(f"Mean absolute change in delivery: {report.get('absolute_change', 0) / report['compared']:.2f}.")
    if "error" in report:
        lines.append(f"Stopped: {report['error']}")
    return lines


def _load(platform_id: int) -> tuple[Platform, "Model"]:
    platform = Platform.objects.select_related("active_model").get(pk=platform_id)
    model = platform.load_model()
    if model.features_version != FEATURES_VERSION:
        raise InputError(f"{model.name} was fitted on an earlier release's features. Activate another model.")
    return platform, model


def _plan_response(plan: _Plan, row: Any, platform: Platform, model: "Model") -> None:
    old_analysis = (row.analysis_version or 0) < ANALYSIS_VERSION
    old_features = row.stored_features__version is not None and row.stored_features__version < FEATURES_VERSION
    if row.audio_name and (old_analysis or old_features or row.status == Status.FAILED):
        plan.from_audio.append(row.pk)
        plan.counts["from_audio"] += 1
    elif old_features:
        plan.counts["audio_gone" if row.machine_model else "unscorable"] += 1
    elif row.machine_model == model.name:
        plan.counts["old_analysis"] += 1
    else:
        _plan_from_features(plan, row, platform, model)


def _plan_from_features(plan: _Plan, row: Any, platform: Platform, model: "Model") -> None:
    # A minimum raised since then does not take away the score of a response that met the old one.
    minimum = 0 if row.machine_model else platform.min_speech_seconds
    try:
        verdict = score_stored(row.stored_features__data, model, min_speech_seconds=minimum)
    except Exception:  # one damaged row must not stop every night's run at the same place
        logger.exception("A response could not be rescored", extra={"response": str(row.pk)})
        plan.counts["faults"] += 1
        return
    if isinstance(verdict, Notice):
        plan.counts["refused" if row.machine_model else "unscorable"] += 1
        return
    plan.scores[row.pk] = verdict
    if row.overridden or row.sitting__finalised_at:
        plan.counts["held"] += 1
        return
    plan.counts["rescored"] += 1
    if row.delivery is None:
        plan.counts["newly_scored"] += 1
    elif stored_scale(row) != model.scale:
        plan.counts["new_scale"] += 1
    else:
        plan.counts.update(compared=1, level_up=verdict.level > row.level, level_down=verdict.level < row.level)
        plan.absolute_change += abs(verdict.values["delivery"] - row.delivery)


@transaction.atomic
def _commit(run: Run, plan: _Plan, cursor: UUID, count: int, scale: Scale) -> None:
    additions = {**plan.counts, "absolute_change": plan.absolute_change}
    report = run.report | {name: run.report.get(name, 0) + amount for name, amount in additions.items() if amount}
    if not run.dry_run:
        if plan.from_audio:
            # Both sets at once: two rounds of locks could deadlock with a writer who takes them in order.
            lock_responses([*plan.from_audio, *plan.scores])
            reanalyse(plan.from_audio)
        if plan.scores:
            append_scores(plan.scores, scale)
    leases.record(run, cursor=cursor, done=run.done + count, report=report, attempts=0)
