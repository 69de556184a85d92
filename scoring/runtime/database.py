"""Getting the database ready for a command."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

_MIGRATION_LOCK = 0x50524F53
_LOCK_RETRY_SECONDS = 0.2
_POOLER_TRIALS = 3


def ensure_ready(*, upgrade: bool = False) -> None:
    """Set up a new or embedded database. One that other machines may be using is upgraded only on request."""
    try:
        if _is_migrated(MigrationExecutor(connection)):
            return
        with _migration_lock():
            executor = MigrationExecutor(connection)  # Another process may have migrated while this one waited.
            if _is_migrated(executor):
                return
            if not upgrade and connection.vendor != "sqlite" and executor.loader.applied_migrations:
                raise CommandError("The database is from an earlier release. Run `prosodist migrate`.")
            call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise CommandError(explain_unusable(error)) from None


def explain_unusable(error: OperationalError) -> str:
    setting = "PROSODIST_DATA_DIR" if connection.vendor == "sqlite" else "PROSODIST_DATABASE_URL and the server"
    return f"The database cannot be used. Check {setting}.\n{error}"


def shares_sessions() -> bool:
    """Whether a pooler, such as PgBouncer in transaction mode, hands one PostgreSQL session to several clients."""
    if connection.vendor == "sqlite":
        return False
    sessions = {_ask(connection, "SELECT pg_backend_pid()")}
    with ExitStack() as others:
        for _ in range(_POOLER_TRIALS):
            # An open transaction takes a session out of the pool, so a pooler must give this client another.
            _ask(others.enter_context(_separate_transaction()), "SELECT 1")
            sessions.add(_ask(connection, "SELECT pg_backend_pid()"))
            if len(sessions) > 1:
                return True
    return False


def _is_migrated(executor: MigrationExecutor) -> bool:
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Processes that start together must not migrate together."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "migrate.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        return
    # Behind a pooler only a transaction keeps its session, and waiting in one could use up the pool.
    with _separate_transaction() as holder:
        while not _ask(holder, f"SELECT pg_try_advisory_xact_lock({_MIGRATION_LOCK})"):
            holder.rollback()
            time.sleep(_LOCK_RETRY_SECONDS)
        yield


@contextmanager
def _separate_transaction() -> Iterator[BaseDatabaseWrapper]:
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other:
        other.set_autocommit(False)
        yield other
        other.rollback()


def _ask(database: Any, query: str) -> Any:
    with database.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]
