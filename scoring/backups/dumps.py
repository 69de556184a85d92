"""Copying the database to a file and back."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.core.management import CommandError
from django.db import connection, transaction
from django.db.backends.postgresql.client import DatabaseClient

from scoring.models import Response
from scoring.runtime.database import shares_sessions

# Plain SQL, because a backup is often made before the database is migrated.
_RECORDINGS = f"SELECT audio_name, audio_bytes FROM {Response._meta.db_table} WHERE audio_name > ''"


def dump_in(folder: Path) -> Path:
    return folder / ("database.sqlite3" if connection.vendor == "sqlite" else "database.pgdump")


def recordings() -> dict[str, int]:
    """The size in bytes of each recording that the database names."""
    with connection.cursor() as cursor:
        cursor.execute(_RECORDINGS)
        return dict(cursor.fetchall())


def require_own_session() -> None:
    """pg_dump and pg_restore empty their session's search path, which would break a pooler's other clients."""
    if shares_sessions():
        raise CommandError(
            "PROSODIST_DATABASE_URL names a pooler in transaction mode. For this command, name PostgreSQL itself."
        )


def save(dump: Path) -> dict[str, int]:
    """Write a snapshot, and return its `recordings`."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(dump)) as copy:
            connection.connection.backup(copy)
            return dict(copy.execute(_RECORDINGS))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SELECT pg_export_snapshot()")
        _run_on_database("pg_dump", "--format=custom", f"--snapshot={cursor.fetchone()[0]}", f"--file={dump}")
        return recordings()


def is_readable(dump: Path) -> bool:
    """Whether the database's own tools find it whole. This is all that can be asked of a dump with no checksum."""
    if connection.vendor != "sqlite":
        return _run("pg_restore", f"--file={os.devnull}", str(dump))
    try:
        with closing(_open_sqlite(dump)) as copy:
            copy.execute(_RECORDINGS)
            return copy.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        return False


def load(dump: Path) -> None:
    """All or nothing."""
    if connection.vendor == "sqlite":
        with closing(_open_sqlite(dump)) as copy:
            copy.backup(connection.connection)
    else:
        _run_on_database("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", str(dump))
        connection.cursor().execute("ANALYZE")  # A dump has no statistics for the query planner.


def _open_sqlite(dump: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{dump.resolve().as_uri()}?immutable=1", uri=True)


def _run_on_database(program: str, *options: str) -> None:
    (_, *arguments), secrets = DatabaseClient.settings_to_cmd_args_env(connection.settings_dict, [*options, "--dbname"])
    if not _run(program, "--no-password", *arguments, **secrets or {}):
        raise CommandError(f"{program} failed; the cause is above.")


def _run(program: str, *arguments: str, **variables: str) -> bool:
    if not shutil.which(program):
        raise CommandError(f"{program} is not installed. Install PostgreSQL's client, as new as the server or newer.")
    return subprocess.run([program, *arguments], env=os.environ | variables).returncode == 0
