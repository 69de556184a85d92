"""Backing up a running service, and restoring it.

A backup is a snapshot of the database and just the audio that the snapshot names. Audio is stored before its record and
never changes, so it can be copied afterwards. None is restored without a record, where no erasure would find it.
"""

import fcntl
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.backends.postgresql.client import DatabaseClient
from django.db.migrations.recorder import MigrationRecorder

from scoring.models import Response
from scoring.runtime.database import ensure_ready

DUMPS = {"sqlite": "database.sqlite3", "postgresql": "database.pgdump"}
COPIES_AT_ONCE, BATCH = 8, 1000
_AUDIO_NAMES = f"SELECT audio_name FROM {Response._meta.db_table} WHERE audio_name > ''"


@dataclass(frozen=True)
class Contents:
    recordings: int
    missing: int
    """Recordings that the database names, but that could not be found."""

    @classmethod
    def of(cls, named: set[str], found: set[str]) -> "Contents":
        return cls(len(named & found), len(named - found))

    def __str__(self) -> str:
        lacking = f"; {self.missing:,} more were missing" if self.missing else ""
        return f"the database and its recordings ({self.recordings:,}{lacking})"


def back_up(folder: Path) -> Contents:
    """Make a backup, or bring one up to date. If that is interrupted, the earlier backup can still be restored."""
    with _claimed(folder):
        audio, draft = folder / "audio", folder / "database.draft"
        for unfinished in (*folder.glob("database.draft*"), *audio.rglob("*.draft")):
            unfinished.unlink()
        draft.touch(mode=0o600)
        named = _snapshot_sqlite(draft) if connection.vendor == "sqlite" else _snapshot_postgres(draft)
        _for_each(partial(_fetch, audio), named - _names_in(audio))
        _put_in_place(draft, folder / DUMPS[connection.vendor])
        found = _names_in(audio)
        for erased in found - named:
            (audio / erased).unlink()
        return Contents.of(named, found)


def restore(folder: Path) -> Contents:
    """The database goes in last, all or nothing, so a restore that was interrupted can simply be run again."""
    dump, audio = folder / DUMPS[connection.vendor], folder / "audio"
    if not dump.is_file():
        raise CommandError(f"{folder} holds no backup of a {connection.display_name} database.")
    if connection.introspection.table_names():
        raise CommandError(
            "The database is not empty. Set PROSODIST_DATA_DIR to a new folder, or PROSODIST_DATABASE_URL to a new "
            "database, and restore before starting the service."
        )
    found = _names_in(audio)
    _for_each(partial(_store, audio), found)
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(f"{dump.resolve().as_uri()}?immutable=1", uri=True)) as source:
            source.backup(connection.connection)
    else:
        _run("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(dump), "--dbname")
        connection.cursor().execute("ANALYZE")  # a dump has no statistics for the query planner
    ensure_ready(upgrade=True)
    with connection.cursor() as cursor:
        cursor.execute(_AUDIO_NAMES)
        named = {name for (name,) in cursor}
    _for_each(default_storage.delete, found - named)
    return Contents.of(named, found)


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


def _snapshot_sqlite(dump: Path) -> set[str]:
    with closing(sqlite3.connect(dump)) as copy:
        connection.connection.backup(copy)
        return {name for (name,) in copy.execute(_AUDIO_NAMES)}


@transaction.atomic
def _snapshot_postgres(dump: Path) -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SELECT pg_export_snapshot()")
        _run("pg_dump", "--format=custom", f"--snapshot={cursor.fetchone()[0]}", f"--file={dump}", "--dbname")
        cursor.execute(_AUDIO_NAMES)
        return {name for (name,) in cursor}


def _run(program: str, *options: str) -> None:
    """The database's name follows `options`."""
    if not shutil.which(program):
        raise CommandError(f"{program} is not installed. Install PostgreSQL's client, as new as the server or newer.")
    (_, *arguments), secrets = DatabaseClient.settings_to_cmd_args_env(connection.settings_dict, options)
    if subprocess.run([program, "--no-password", *arguments], env=os.environ | (secrets or {})).returncode:
        raise CommandError(f"{program} failed; the cause is above.")


def _names_in(audio: Path) -> set[str]:
    return {path.relative_to(audio).as_posix() for path in audio.rglob("*") if path.is_file()}


def _for_each(action: Callable[[str], None], names: Collection[str]) -> None:
    ordered = sorted(names)
    with ThreadPoolExecutor(COPIES_AT_ONCE) as pool:
        for start in range(0, len(ordered), BATCH):
            list(pool.map(action, ordered[start : start + BATCH]))


def _fetch(audio: Path, name: str) -> None:
    draft = audio / f"{name}.draft"
    draft.parent.mkdir(parents=True, exist_ok=True)
    # It may have been erased since the snapshot.
    with suppress(FileNotFoundError), default_storage.open(name) as source:
        with draft.open("wb") as target:
            shutil.copyfileobj(source, target)
        _put_in_place(draft, audio / name)


def _store(audio: Path, name: str) -> None:
    if default_storage.exists(name):
        if default_storage.size(name) == (audio / name).stat().st_size:
            return
        default_storage.delete(name)
    with (audio / name).open("rb") as file:
        default_storage.save(name, File(file))


def _put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(path)
