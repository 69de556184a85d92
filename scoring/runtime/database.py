"""Getting the database ready for a command."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

_MIGRATION_LOCK = 0x50524F53


def ensure_ready(*, upgrade: bool = False) -> None:
    """Set up a new or embedded database. One that other machines may be using is upgraded only on request."""
    try:
        with _migration_lock():
            executor = MigrationExecutor(connection)
            if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
                return
            if not upgrade and connection.vendor != "sqlite" and executor.loader.applied_migrations:
                raise CommandError("The database is from an earlier release. Run `prosodist migrate`.")
            call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        setting = "PROSODIST_DATA_DIR" if connection.vendor == "sqlite" else "PROSODIST_DATABASE_URL and the server"
        raise CommandError(f"The database cannot be used. Check {setting}.\n{error}") from None


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Processes that start together must not migrate together."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "migrate.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
