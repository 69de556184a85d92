"""Erasures and key revocations on their way to the erasure log."""

import logging

from django.db import models, transaction

from scoring.runtime import erasure_log

logger = logging.getLogger(__name__)

BATCH = 500


class UnloggedErasure(models.Model):
    """The log has no transactions, so this row is committed with the act, and stays until the log has its entry."""

    entry = models.CharField(max_length=100, primary_key=True)

    def __str__(self) -> str:
        return self.entry

    @classmethod
    def add(cls, entry: str) -> None:
        cls.objects.get_or_create(entry=entry)
        transaction.on_commit(lambda: cls._write([entry]), robust=True)

    @classmethod
    def write_waiting(cls) -> None:
        if entries := list(cls.objects.values_list("entry", flat=True)[:BATCH]):
            cls._write(entries)

    @classmethod
    def _write(cls, entries: list[str]) -> None:
        try:
            erasure_log.append(entries)
        except OSError:
            logger.exception("The erasure log could not be written; it will be tried again")
        else:
            cls.objects.filter(entry__in=entries).delete()
