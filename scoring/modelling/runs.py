"""Starting runs and seeing them through. The database holds them; the broker only hastens them."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import InterfaceError, OperationalError

from prosody_core.errors import InputError
from scoring.broker import wake
from scoring.modelling import leases, rescoring, training
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection
from scoring.models import Platform

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 5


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
        except (leases.LeaseLostError, OperationalError, InterfaceError):
            raise  # the run is not over: another process has it, or will once the database is back
        except Exception as error:
            logger.exception("A run failed", extra={"run": run.pk})
            leases.finish(run, error=f"A fault in the service stopped it ({type(error).__name__}); see the log.")
