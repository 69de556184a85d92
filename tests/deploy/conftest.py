import pytest

from benchmarks.servers import find_initdb
from benchmarks.service import scratch_folder, servers


@pytest.fixture(scope="module")
def folder():
    with scratch_folder() as path:
        yield path


@pytest.fixture(scope="module")
def new_stack(folder, program):
    """Call it for the settings of an empty database on a real PostgreSQL, and of a real Redis."""
    program(find_initdb())
    program("redis-server")
    with servers(folder) as (postgres, redis):
        yield lambda: {"DATABASE_URL": postgres.new_database(), "BROKER_URL": redis.url}
