"""A log of erasures and key revocations, kept outside the database so that a restore can repeat them.

An entry is the name of an empty file, so two copies of the log are merged by copying files. It holds one of our own ids
and no more: whom that id stood for is known only to a database that still has the record.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile

from scoring.runtime.storage import AudioStorage, audio_storage, file_sizes, flush_to_disk

FOLDER = "erasures"
_ENTRY = re.compile(rf"{FOLDER}/(response-[0-9a-f]{{32}}|taker-\d+-\d+|key-[0-9a-f]+-\d+)")
_DIGEST_CHARACTERS = 32


def response_entry(response_id: UUID) -> str:
    return f"response-{response_id.hex}"


def taker_entry(pk: int, created_at: datetime) -> str:
    """With the time, because a restored database gives the later numbers out again."""
    return f"taker-{pk}-{created_at:%Y%m%d%H%M%S%f}"


def key_entry(digest: str, expires_at: datetime) -> str:
    return f"key-{digest[:_DIGEST_CHARACTERS]}-{int(expires_at.timestamp())}"


def fields_of(kind: str, entries: Iterable[str]) -> list[list[str]]:
    """What follows `kind` in each entry of that kind."""
    return [entry.split("-")[1:] for entry in entries if entry.startswith(f"{kind}-")]


def append(entries: Collection[str]) -> None:
    """Write to the data folder and to the audio storage, as either may be the one that survives.

    Raises `OSError` unless the storage has them. With a bucket and PostgreSQL, the data folder need not be writable.
    """
    with suppress(OSError):
        write_folder(settings.DATA_DIR, entries)
    for entry in entries:
        audio_storage().save(f"{FOLDER}/{entry}", ContentFile(b""))


def read_own() -> set[str]:
    return read_folder(settings.DATA_DIR) | read_storage(audio_storage())


def read_storage(storage: AudioStorage) -> set[str]:
    return _entries(storage.sizes(f"{FOLDER}/"))


def read_folder(parent: Path) -> set[str]:
    return _entries(file_sizes(parent, FOLDER))


def write_folder(parent: Path, entries: Iterable[str]) -> None:
    folder = parent / FOLDER
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for entry in entries:
        (folder / entry).touch(mode=0o600)
    flush_to_disk(folder, parent)


def _entries(names: Iterable[str]) -> set[str]:
    return {found[1] for name in names if (found := _ENTRY.fullmatch(name))}
