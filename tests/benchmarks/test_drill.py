"""The fault drill with a few responses, a short lease and a short time limit. Each class shares one installation."""

import subprocess

import pytest

from benchmarks.drill.faults import FAULTS, strike
from benchmarks.drill.ledger import BrokenPromiseError
from benchmarks.drill.sites import Cluster, Site, SmallDisk
from benchmarks.servers import find_initdb

RESPONSES = 4
QUICK = {"JOB_LEASE_SECONDS": 3, "ANALYSIS_TIME_LIMIT": 6}


def each_fault_of(kind):
    return pytest.mark.parametrize("fault", FAULTS[kind], ids=lambda fault: fault.__name__)


def assert_survives(site, fault):
    before = len(site.ledger.audited)
    strike(site, fault, RESPONSES)
    assert len(site.ledger.audited) >= before + RESPONSES


@pytest.fixture(scope="class")
def cluster(program):
    program(find_initdb())
    program("redis-server")
    with Cluster(**QUICK) as site:
        yield site


@pytest.fixture(scope="class")
def embedded():
    with Site(**QUICK, WORKERS=1) as site:
        yield site


@pytest.mark.slow
class TestOnPostgresAndRedis:
    @each_fault_of(Cluster)
    def test_nothing_accepted_is_lost(self, cluster, fault):
        assert_survives(cluster, fault)


class TestEmbedded:
    @each_fault_of(Site)
    def test_nothing_accepted_is_lost(self, embedded, fault):
        assert_survives(embedded, fault)

    def test_the_audit_notices_changed_audio_and_a_lost_record(self, embedded):
        ledger = embedded.ledger
        response_id = ledger.send()
        ledger.audit()
        (stored,) = embedded.service.data.glob(f"audio/*/*/{response_id}")
        stored.write_bytes(stored.read_bytes()[:-1] + b"!")
        with pytest.raises(BrokenPromiseError, match="has other audio"):
            ledger.audit(again=True)

        ledger.client.request("DELETE", f"responses/{response_id}/").raise_for_status()
        with pytest.raises(BrokenPromiseError, match="not those that were accepted"):
            ledger.audit()
        del ledger.accepted[response_id]


@each_fault_of(SmallDisk)
def test_a_full_disk_loses_nothing_and_leaves_nothing(program, fault):
    if subprocess.run([program("unshare"), "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("this machine allows no user namespaces")
    with SmallDisk(**QUICK, WORKERS=1) as site:
        assert_survives(site, fault)
