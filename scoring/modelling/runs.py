"""Starting runs and seeing them through. The database holds them; the broker only hastens them."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from prosody_core.errors import InputError
from scoring.modelling import leases, rescoring, training
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection
from scoring.models import Platform
from scoring.runtime.broker import wake

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
WATCH_SECONDS = 0.5


def start_training(platform: Platform, *, user: AbstractBaseUser | None = None, name: str | None = None) -> Run:
    """Have the scheduler fit a model to the platform's ratings. Raises `InputError` for a name it cannot use."""
    if name:
        training.check_name(platform, name)
    return _queue(platform, user, kind=Run.Kind.TRAIN, options={"name": name or ""})


def start_rescore(platform: Platform, *, user: AbstractBaseUser | None = None, dry_run: bool = False) -> Run:
    """Have the scheduler bring the platform's scores up to date, after any rescoring that is under way."""
    return _queue(platform, user, kind=Run.Kind.RESCORE, dry_run=dry_run, options=Selection().to_options())


def _queue(platform: Platform, user: AbstractBaseUser | None, **fields: Any) -> Run:
    waiting = platform.runs.filter(status=Run.Status.QUEUED, **fields).first()
    run = waiting or platform.runs.create(author=user.get_username() if user else "", **fields)
    wake("scoring.modelling.tasks.resume_runs")
    return run


def take_over_rescore(on_wait: Callable[[], None]) -> Run | None:
    """Claim the rescoring that a dead process left, if there is one. Raises `InputError` if its process lives.

    Only time tells which it is: a live one renews its lease with every batch.
    """
    running = Run.objects.filter(kind=Run.Kind.RESCORE, status=Run.Status.RUNNING, dry_run=False)
    first_seen = running.first()
    if first_seen is None:
        return None
    if first_seen.lease_ends_at > timezone.now():
        on_wait()
    while run := running.first():
        if (run.pk, run.lease_ends_at) != (first_seen.pk, first_seen.lease_ends_at):
            raise InputError(f"Rescoring is already running, for {run.platform}: {run.done:,} of {run.total:,} done.")
        if leases.claim(run):
            return run
        time.sleep(WATCH_SECONDS)
    return None


@transaction.atomic
def claim_new_rescore(platform: Platform, selection: Selection, *, dry_run: bool) -> Run:
    """A run for this process, and not the scheduler, to carry out. Raises `InputError` if another is running."""
    run = platform.runs.create(kind=Run.Kind.RESCORE, dry_run=dry_run, options=selection.to_options())
    if not leases.claim(run):
        raise InputError("Rescoring is already running.")
    return run


def work_through_runs() -> None:
    """Carry out every run that nobody holds, interrupted ones first."""
    while run := next(filter(leases.claim, leases.unheld().order_by("-status", "pk")), None):
        carry_out(run)


def carry_out(run: Run, on_progress: Callable[[Run], None] = lambda run: None) -> None:
    """Take a claimed run to its end, or as far as this process holds it."""
    with suppress(leases.LeaseLostError):
        try:
            if run.attempts > MOST_ATTEMPTS:
                leases.finish(run, error=f"It was interrupted {MOST_ATTEMPTS} times at the same point.")
            elif run.kind == Run.Kind.TRAIN:
                training.train(run)
            else:
                rescoring.rescore(run, on_progress)
        except InputError as error:
            leases.finish(run, error=str(error))
        except leases.LeaseLostError, OperationalError, InterfaceError:
            raise  # the run is not over: another process has it, or will once the database is back
        except Exception as error:
            logger.exception("A run failed", extra={"run": run.pk})
            leases.finish(run, error=f"A fault in the service stopped it ({type(error).__name__}); see the log.")
