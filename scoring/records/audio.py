"""Telling the installation's audio storage from an empty one in its place."""

from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from scoring.models import Response, UnwantedAudio
from scoring.runtime.storage import StorageMissingError, audio_storage

SAMPLE = 20
"""How many of the newest recordings to look for."""


def adopt_storage() -> None:
    """Mark a storage that has no mark yet. Raises `StorageMissingError` if it lacks the database's audio."""
    storage = audio_storage()
    if storage.is_marked():
        return
    kept = Response.objects.filter(audio_name__gt="").order_by("-pk").values_list("audio_name", flat=True)
    erased = UnwantedAudio.objects.filter(due_at__lte=timezone.now()).values_list("name", flat=True)
    names = [*kept[:SAMPLE], *erased[:SAMPLE]]
    if names and not any(map(storage.exists, names)):
        raise StorageMissingError
    storage.mark()


def adopt_storage_if_reachable(**_: object) -> None:
    """A migration must not depend on the storage. The service tries again when it starts, and reports any fault."""
    with suppress(OSError, ValueError, DatabaseError):
        adopt_storage()
