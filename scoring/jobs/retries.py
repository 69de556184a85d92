"""Trying again what holds up a sitting."""

from uuid import UUID

from scoring.jobs.queue import reanalyse
from scoring.models import Status
from scoring.records.sitting_assembly import AssembledSitting
from scoring.records.sittings import hurry_retries


def worth_retrying(sitting: AssembledSitting) -> list[UUID]:
    """Its latest attempts that failed by our fault. A fault of the upload would only come out the same again."""
    faulty = {problem.item.response for problem in sitting.problems if problem.item}
    return [each.pk for each in sitting.responses if each.pk in faulty and each.status == Status.FAILED]


def retry(sitting: AssembledSitting) -> int:
    """Queue those that still have their audio, as live work. Returns how many."""
    queued = reanalyse(worth_retrying(sitting))
    hurry_retries(sitting.record)
    return queued
