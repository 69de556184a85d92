import pytest

from benchmarks.servers import Postgres, Redis, find_initdb
from benchmarks.service import scratch_folder


@pytest.fixture(scope="session")
def folder():
    with scratch_folder() as path:
        yield path


@pytest.fixture(scope="session")
def postgres(folder, program):
    program(find_initdb())
    with Postgres(folder / "postgres", fsync="off") as server:
        yield server


@pytest.fixture(scope="module")
def new_stack(folder, postgres, program):
    """Call it for the settings of an empty database on a real PostgreSQL, and of a real Redis."""
    program("redis-server")
    with Redis(folder / "redis") as redis:
        yield lambda: {"DATABASE_URL": postgres.new_database(), "BROKER_URL": redis.url}
