"""The fault drill with a few responses, a short lease and a short time limit."""

import subprocess

import pytest

from benchmarks.drill.faults import FAULTS, strike
from benchmarks.drill.ledger import BrokenPromiseError
from benchmarks.drill.sites import Cluster, Site, SmallDisk
from benchmarks.servers import find_initdb

RESPONSES = 4


@pytest.fixture(scope="module")
def site(request, program):
    if request.param is Cluster:
        program(find_initdb())
        program("redis-server")
    if request.param is SmallDisk and subprocess.run([program("unshare"), "-rm", "true"]).returncode:
        pytest.skip("this machine allows no user namespaces")
    with request.param(JOB_LEASE_SECONDS=3, ANALYSIS_TIME_LIMIT=6) as running:
        yield running


CASES = [pytest.param(kind, fault, id=fault.__name__) for kind, faults in FAULTS.items() for fault in faults]


@pytest.mark.parametrize(("site", "fault"), CASES, indirect=["site"])
def test_nothing_accepted_is_lost(site, fault):
    before = len(site.ledger.audited)
    strike(site, fault, RESPONSES)
    assert len(site.ledger.audited) >= before + RESPONSES


@pytest.mark.parametrize("site", [Site], indirect=True)
def test_the_audit_notices_changed_audio_and_a_lost_record(site):
    response_id = site.ledger.send()
    site.ledger.audit()
    (stored,) = site.service.data.glob(f"audio/*/*/{response_id}")
    audio = stored.read_bytes()
    stored.write_bytes(audio[:-1] + b"!")
    with pytest.raises(BrokenPromiseError, match="has other audio"):
        site.ledger.audit(again=True)
    stored.write_bytes(audio)

    site.ledger.client.request("DELETE", f"responses/{response_id}/").raise_for_status()
    with pytest.raises(BrokenPromiseError, match="not those that were accepted"):
        site.ledger.audit()
    del site.ledger.accepted[response_id]
