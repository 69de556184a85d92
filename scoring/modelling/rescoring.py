"""Bringing a platform's stored scores up to date, a batch at a time."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import transaction

from prosody_core.analysis.types import Analysis
from prosody_core.errors import InputError, Notice
from prosody_core.features.types import Features
from prosody_core.model.model import Model
from prosody_core.model.scores import Scores
from prosody_core.result import Measurement
from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION
from scoring.jobs.queue import reanalyse
from scoring.modelling import leases
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection, left_behind, outdated, settle
from scoring.modelling.stored import NO_FEATURES, score_stored, stored_scale
from scoring.models import Platform, Response, Status, StoredAnalysis, StoredFeatures
from scoring.records.history import append_scores
from scoring.records.locks import lock_responses

logger = logging.getLogger(__name__)

BATCH = 500

_COLUMNS = (
    *("pk", "status", "audio_name", "analysis_version", "machine_model", "overridden", "sitting__finalised_at"),
    *("delivery", "level", "scale_low", "scale_high", "current_score__bands"),
    *("machine_score__created_at", "stored_analysis__version", "stored_features__version", "stored_features__data"),
)
# Each response that is out of date has exactly one outcome.
_OUTCOMES = {
    "rescored": "rescored without their audio",
    "held": "given a new score in their history only: they are overridden or their sitting is finalised",
    "from_audio": "queued to be analysed again from their audio",
    "audio_gone": "left with their old score: the audio is gone and the stored features do not fit the model",
    "old_analysis": "left on an earlier analysis: the audio is gone",
    "refused": "left with their old score: the model or the present analysis would not score them",
    "unscorable": "left without a score: they still cannot be scored",
    "faults": "left as they were, because of a fault that is in the log",
}
# And each that is rescored has exactly one of these.
_CHANGES = {
    "level_up": "moved up a level or more",
    "level_down": "moved down a level or more",
    "same_level": "kept their level",
    "new_scale": "moved to another scale",
    "newly_scored": "had no score before",
}


@dataclass
class _Batch:
    """What is to be done with some responses. It is worked out before any lock is taken."""

    platform: Platform
    model: Model
    scores: dict[UUID, Scores] = field(default_factory=dict)
    features: dict[UUID, Features] = field(default_factory=dict)
    speech_seconds: dict[UUID, float] = field(default_factory=dict)
    from_audio: list[UUID] = field(default_factory=list)
    settled: list[UUID] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    absolute_change: float = 0

    def add(self, row: Any) -> None:
        try:
            outcome = self._plan(row)
        except DatabaseError:
            raise
        except Exception:  # One damaged row must not stop every night's run at the same place.
            logger.exception("A response could not be rescored", extra={"response": str(row.pk)})
            self.counts["faults"] += 1
            return
        self.counts[outcome] += 1
        if row.pk not in self.scores or _has_old_analysis(row) or _has_old_features(row):
            self.settled.append(row.pk)

    def _plan(self, row: Any) -> str:
        if row.audio_name and (_has_old_analysis(row) or row.status == Status.FAILED):
            self.from_audio.append(row.pk)
            return "from_audio"
        data = row.stored_features__data
        # Where the present analysis refused the audio, an earlier one's results were kept. It would refuse it again.
        was_refused = row.stored_analysis__version not in (None, row.analysis_version)
        if _has_old_features(row) and (features := _remake_features(row.pk)):
            self.features[row.pk], data = features, features.to_bytes()
            if not _is_held(row):  # What an issued result was weighed by stays as it was.
                self.speech_seconds[row.pk] = round(features.speech_seconds, 2)
        elif _has_old_features(row) and row.audio_name and not was_refused:
            self.from_audio.append(row.pk)
            return "from_audio"
        elif row.machine_model == self.model.name and not self._has_old_levels(row):
            return "refused" if row.audio_name else "old_analysis"

        # A minimum raised since then does not take away the score of a response that met the old one.
        minimum = 0 if row.machine_model else self.platform.min_speech_seconds
        verdict = score_stored(data, self.model, min_speech_seconds=minimum)
        if isinstance(verdict, Notice):
            if not row.machine_model:
                return "unscorable"
            return "audio_gone" if verdict == NO_FEATURES and not row.audio_name else "refused"
        self.scores[row.pk] = verdict
        if _is_held(row):
            return "held"
        self._count_change(row, verdict)
        return "rescored"

    def _has_old_levels(self, row: Any) -> bool:
        changed_at = self.platform.levels_changed_at
        return changed_at is not None and row.machine_score__created_at < changed_at

    def _count_change(self, row: Any, scores: Scores) -> None:
        if row.delivery is None:
            self.counts["newly_scored"] += 1
        elif stored_scale(row) != self.model.scale:
            self.counts["new_scale"] += 1
        else:
            self.counts.update(compared=1, level_up=scores.level > row.level, level_down=scores.level < row.level)
            self.absolute_change += abs(scores.values["delivery"] - row.delivery)

    def store(self) -> None:
        if self.settled:
            # All at once: two rounds of locks could deadlock with a writer who takes them in order.
            lock_responses([*self.settled, *self.scores])
        features = [
            StoredFeatures(pk=pk, version=each.version, data=each.to_bytes()) for pk, each in self.features.items()
        ]
        StoredFeatures.objects.filter(version__lt=FEATURES_VERSION).bulk_update(features, ["version", "data"])
        lengths = [Response(pk=pk, speech_seconds=seconds) for pk, seconds in self.speech_seconds.items()]
        Response.objects.bulk_update(lengths, ["speech_seconds"])
        if self.from_audio:
            reanalyse(self.from_audio)
        if self.scores:
            append_scores(self.scores, self.model.scale)
        settle(self.platform, self.model.name, self.settled)


def rescore(run: Run, on_progress: Callable[[Run], None]) -> None:
    """Carry on from where the run stopped. Each batch commits together with the run's cursor and counts."""
    selection = Selection.from_options(run.options)
    while True:
        platform, model = _load(run.platform_id)
        if run.report.get("model") != model.name:
            # At the start, and again if another model is activated meanwhile: that outdates the work done so far.
            total = outdated(platform, model.name, selection).count()
            left = 0 if selection.retry_failed else left_behind(platform, model.name, selection).count()
            leases.record(run, cursor=None, done=0, total=total, report={"model": model.name, "left_earlier": left})
        on_progress(run)
        # Ids first, from the index alone: given the whole condition, PostgreSQL scans the archive for every batch.
        remaining = platform.responses.filter(selection.condition(), pk__gt=run.cursor or UUID(int=0))
        ids = list(remaining.order_by("pk").values_list("pk", flat=True)[:BATCH]) if run.total else []
        if not ids:
            leases.record(run, total=run.done)
            return leases.finish(run)
        rows = outdated(platform, model.name, selection).filter(pk__in=ids).values_list(*_COLUMNS, named=True)
        batch = _Batch(platform, model)
        for row in rows:
            leases.keep(run)  # Making the features of 500 long answers again can outlast a lease.
            batch.add(row)
        # A score that was worked out before the levels were edited would pass for a later one, so the batch is redone.
        if Platform.objects.filter(pk=platform.pk, levels_changed_at=platform.levels_changed_at).exists():
            _commit(run, batch, ids[-1], len(rows))


def describe(run: Run) -> list[str]:
    """A rescoring's report, in sentences. The outcomes add up to the number that was out of date."""
    report, would = Counter[str](run.report), "would be " if run.dry_run else ""
    report["same_level"] = report["compared"] - report["level_up"] - report["level_down"]
    lines = ["Dry run: nothing was changed."] if run.dry_run else []
    if "model" in report:
        lines.append(f"Out of date for {report['model']}: {run.total:,}." if run.total else "Nothing was out of date.")
    for outcome, phrase in _OUTCOMES.items():
        if report[outcome]:
            changes = [f"{report[change]:,} of them {text}" for change, text in _CHANGES.items() if report[change]]
            detail = f": {', '.join(changes)}" if outcome == "rescored" and changes else ""
            lines.append(f"{report[outcome]:,} {would}{phrase}{detail}.")
    if run.finished_at and run.total > run.done:
        lines.append(f"{run.total - run.done:,} not reached.")
    if report["compared"]:
        lines.append(f"Mean absolute change in delivery: {report['absolute_change'] / report['compared']:.2f}.")
    if report["left_earlier"]:
        lines.append(
            f"Passed over: {report['left_earlier']:,} with an old score that an earlier run could not replace. "
            "The command's --retry-failed tries them again."
        )
    if "error" in report:
        lines.append(f"Stopped: {report['error']}")
    return lines


def _load(platform_id: int) -> tuple[Platform, Model]:
    platform = Platform.objects.select_related("active_model").get(pk=platform_id)
    model = platform.load_model()
    if not model.reads(FEATURES_VERSION):
        raise InputError(f"{model.name} was fitted on an earlier release's features. Activate another model.")
    return platform, model


def _has_old_analysis(row: Any) -> bool:
    return (row.analysis_version or 0) < ANALYSIS_VERSION


def _has_old_features(row: Any) -> bool:
    return row.stored_features__version is not None and row.stored_features__version < FEATURES_VERSION


def _is_held(row: Any) -> bool:
    return bool(row.overridden or row.sitting__finalised_at)


def _remake_features(response_id: UUID) -> Features | None:
    """None for an analysis of version 1, which did not keep all that the features need."""
    data = StoredAnalysis.objects.filter(pk=response_id).values_list("data", flat=True).first()
    return Measurement.of(Analysis.from_bytes(bytes(data))).features if data else None


@transaction.atomic
def _commit(run: Run, batch: _Batch, cursor: UUID, count: int) -> None:
    additions = {**batch.counts, "absolute_change": batch.absolute_change}
    report = run.report | {name: run.report.get(name, 0) + amount for name, amount in additions.items() if amount}
    if not run.dry_run:
        batch.store()
    leases.record(run, cursor=cursor, done=run.done + count, report=report, attempts=0)
