"""Making a backup, or bringing one up to date. If that is interrupted, the earlier backup can still be restored."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from scoring.backups import dumps
from scoring.backups.files import (
    MANIFEST,
    NEXT_MANIFEST,
    Manifest,
    checksum,
    for_each,
    manifest_path,
    put_in_place,
    read_manifest,
)
from scoring.records.audio import adopt_storage
from scoring.runtime import erasure_log
from scoring.runtime.storage import audio_storage, file_sizes, flush_to_disk


@dataclass(frozen=True)
class Saved:
    recordings: int
    lost: set[str]
    """Recordings of which neither the storage nor the backup has a whole copy."""
    only_in_backup: set[str]


def back_up(folder: Path) -> Saved:
    dumps.require_own_session()
    with _claimed(folder):
        adopt_storage()
        audio, draft = folder / "audio", folder / "database.draft"
        earlier = _tidy_up(folder)
        draft.touch(mode=0o600)
        named = dumps.save(draft)
        copies = for_each(lambda name: _ensure_copy(audio, name, named[name], earlier.get(name)), named)
        whole = {name: found for name, found in copies.items() if found}

        stored = audio_storage().sizes()
        audio_storage().require_mark()
        doubtful = {name for name, size in named.items() if stored.get(name) != size or name not in whole}
        discarded = doubtful - dumps.recordings().keys() if doubtful else set()
        erasure_log.write_folder(folder, erasure_log.read_own() - erasure_log.read_folder(folder))

        # A damaged copy keeps its earlier checksum, or the next backup would take it for whole.
        checksums = {
            name: found for name, found in (earlier | whole).items() if name in named and name not in discarded
        }
        _replace_snapshot(folder, draft, checksums, discarded)
        for unwanted in file_sizes(audio).keys() - (named.keys() - discarded):
            (audio / unwanted).unlink()
        faulty = doubtful - discarded
        return Saved(len(whole.keys() - discarded), faulty - whole.keys(), faulty & whole.keys())


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """A backup deletes files from its folder, so it takes only an empty one, or its own installation's."""
    recorder = MigrationRecorder(connection)
    if not recorder.has_table():
        raise CommandError("The database is empty. Run this with the service's PROSODIST_* settings.")
    origin, mark = f"Prosodist, set up at {recorder.migration_qs.earliest('pk').applied}\n", folder / "origin.txt"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        mark.write_text(origin)
    if not mark.is_file() or mark.read_text() != origin:
        raise CommandError(f"{folder} holds something other than this installation's backup. Name a new folder.")
    with mark.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        (folder / "audio").mkdir(mode=0o700, exist_ok=True)
        yield


def _tidy_up(folder: Path) -> dict[str, str]:
    """Clear away what an interrupted backup left, and return the checksums of the recordings already copied."""
    for unfinished in folder.glob("database.draft*"):
        unfinished.unlink()
    if (path := manifest_path(folder)).name != MANIFEST:
        put_in_place(path, folder / MANIFEST)
    manifest = read_manifest(folder / MANIFEST)
    return manifest.audio if manifest else {}


def _ensure_copy(audio: Path, name: str, size: int, expected: str | None) -> str | None:
    """The checksum of a whole copy, which is fetched if need be. None if there can be no whole copy."""
    copy, draft = audio / name, audio / f"{name}.draft"

    def checksum_if_whole(path: Path) -> str | None:
        found = checksum(path)
        return found if found and path.stat().st_size == size and expected in (None, found) else None

    if expected and checksum_if_whole(copy):
        return expected
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        with audio_storage().open(name) as source, draft.open("wb") as target:
            shutil.copyfileobj(source, target)
    except FileNotFoundError:
        return checksum_if_whole(copy)
    if found := checksum_if_whole(draft):
        put_in_place(draft, copy)
    return found or checksum_if_whole(copy)


def _replace_snapshot(folder: Path, draft: Path, audio: dict[str, str], discarded: set[str]) -> None:
    logs = [str(settings.DATA_DIR), *([f"s3://{settings.S3_BUCKET}"] if settings.S3_BUCKET else [])]
    manifest, following = Manifest(checksum(draft) or "", audio, sorted(discarded), logs), folder / NEXT_MANIFEST
    following.touch(mode=0o600)
    following.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))
    flush_to_disk(following, folder)
    put_in_place(draft, dumps.dump_in(folder))
    put_in_place(following, folder / MANIFEST)
