"""Filling a new installation from a backup. A restore that was interrupted can be run again."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.management import CommandError
from django.db import connection

from scoring.backups import dumps
from scoring.backups.files import Manifest, checksum, for_each, list_some, manifest_path, read_manifest
from scoring.backups.repeating import read_log, repeat
from scoring.models import Response
from scoring.runtime import erasure_log
from scoring.runtime.database import ensure_ready
from scoring.runtime.health import PROBES
from scoring.runtime.storage import MARK, audio_storage, file_sizes

UNFINISHED = ".restoring"
"""In the storage from the first step to the last, so that no service starts on a database with erased people in it."""


@dataclass(frozen=True)
class Restored:
    recordings: int
    lost: set[str]
    """Recordings that the database names, but that are missing from the backup or damaged."""
    had_checksums: bool
    later_logs: list[str]
    """The places, other than the backup, where an erasure log was found."""
    repeated: Counter[str]


def is_unfinished() -> bool:
    return audio_storage().exists(UNFINISHED)


def restore(folder: Path, logs: Collection[str] = ()) -> Restored:
    """`logs` are further places to look for the erasure log."""
    dumps.require_own_session()
    storage, manifest = audio_storage(), _verify_database(folder)
    is_loaded = bool(connection.introspection.table_names())
    if is_loaded and not is_unfinished():
        raise CommandError(
            "The database is not empty. Set PROSODIST_DATA_DIR to a new folder, or PROSODIST_DATABASE_URL to a new "
            "database, and restore before starting the service."
        )
    copies = {name: size for name, size in file_sizes(folder / "audio").items() if _is_recording(name)}
    _require_empty_storage(allowed=copies)
    later = _read_later_logs(logs, manifest)

    storage.mark()
    storage.save(UNFINISHED, ContentFile(b""))
    entries = erasure_log.read_folder(folder).union(*later.values())
    erasure_log.append(entries - erasure_log.read_storage(storage))
    verdicts = for_each(lambda name: _store_if_whole(folder / "audio", name, manifest), copies)
    if not is_loaded:
        dumps.load(dumps.dump_in(folder))
    ensure_ready(upgrade=True)

    repeated = repeat(erasure_log.read_own())
    if manifest and manifest.discarded:
        Response.objects.filter(audio_name__in=manifest.discarded).update(audio_name="")
    named = dumps.recordings()
    whole = {name for name, size in named.items() if verdicts.get(name) and copies[name] == size}
    # A recording that the storage already had stays, unless it is the wrong size or has no record.
    stored = storage.sizes()
    storage.delete_all([*(name for name in copies if name in stored and stored[name] != named.get(name)), UNFINISHED])
    return Restored(len(whole), named.keys() - whole, manifest is not None, list(later), repeated)


def _verify_database(folder: Path) -> Manifest | None:
    """Backups by the first release have no manifest."""
    dump, path = dumps.dump_in(folder), manifest_path(folder)
    if not dump.is_file():
        raise CommandError(f"{folder} holds no backup of a {connection.display_name} database.")
    manifest = read_manifest(path)
    if path.exists() and not manifest:
        raise CommandError(f"{path} is damaged. Use another copy, or delete it to restore without checksums.")
    if not (checksum(dump) == manifest.database if manifest else dumps.is_readable(dump)):
        raise CommandError(f"{dump} is damaged or cut short, so nothing was restored. Use another copy of the backup.")
    return manifest


def _is_recording(name: str) -> bool:
    is_own = name in (MARK, UNFINISHED) or name.startswith((f"{erasure_log.FOLDER}/", f"{PROBES}/"))
    return not is_own


def _require_empty_storage(allowed: Collection[str]) -> None:
    """The backup's own recordings are allowed, as an interrupted restore leaves some."""
    if others := [name for name in audio_storage().sizes() if _is_recording(name) and name not in allowed]:
        raise CommandError(
            f"The audio storage is not empty: it holds {list_some(others)}. No record would name those, so no erasure "
            "would find them. Set PROSODIST_DATA_DIR to a new folder, or PROSODIST_S3_BUCKET to a new bucket."
        )


def _read_later_logs(given: Collection[str], manifest: Manifest | None) -> dict[str, set[str]]:
    found = {}
    for place in manifest.erasure_logs if manifest else ():
        with suppress(OSError):
            found[place] = read_log(place)
    for place in given:
        try:
            found[place] = read_log(place)
        except OSError as error:
            raise CommandError(f"The erasure log in {place} cannot be read. {error}") from None
    return {place: entries for place, entries in found.items() if entries}


def _store_if_whole(audio: Path, name: str, manifest: Manifest | None) -> bool:
    if manifest and checksum(audio / name) != manifest.audio.get(name):
        return False
    with (audio / name).open("rb") as file:
        audio_storage().save(name, File(file))
    return True
