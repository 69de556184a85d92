"""Holding a run. Its holder renews a lease with each step, so the run of a dead process comes free."""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from scoring.modelling.models import Run

LEASES: dict[str, timedelta] = {Run.Kind.RESCORE: timedelta(seconds=20), Run.Kind.TRAIN: timedelta(minutes=10)}


class LeaseLostError(Exception):
    """Another process has taken the run over."""


def unheld() -> QuerySet[Run]:
    """Runs that are waiting, or whose holder has gone silent."""
    return Run.objects.filter(status__in=(Run.Status.QUEUED, Run.Status.RUNNING), lease_ends_at__lte=timezone.now())


def claim(run: Run) -> bool:
    """Take the run, unless it is held or another of its kind is running."""
    lease = {"lease": uuid4(), "lease_ends_at": timezone.now() + LEASES[run.kind]}
    try:
        with transaction.atomic():
            if not unheld().filter(pk=run.pk).update(status=Run.Status.RUNNING, attempts=F("attempts") + 1, **lease):
                return False
            run.refresh_from_db()
    except IntegrityError:
        return False
    return True


def record(run: Run, **fields: Any) -> None:
    """Save progress and renew the lease, or raise `LeaseLostError`.

    Call it in the transaction that does the work: a holder who has been replaced then changes nothing.
    """
    fields["lease_ends_at"] = timezone.now() + LEASES[run.kind]
    if not Run.objects.filter(pk=run.pk, lease=run.lease).update(**fields):
        raise LeaseLostError
    for name, value in fields.items():
        setattr(run, name, value)


def keep(run: Run) -> None:
    """Renew the lease once half of it has gone. Cheap enough to call for every item of slow work."""
    if run.lease_ends_at - timezone.now() < LEASES[run.kind] / 2:
        record(run)


def finish(run: Run, **report: Any) -> None:
    """End the run; it has failed if the report has an `error`."""
    status = Run.Status.FAILED if "error" in report else Run.Status.DONE
    record(run, status=status, report=run.report | report, cursor=None, lease=None, finished_at=timezone.now())
