"""A rescoring run that is killed, stopped, or joined by another."""

import threading

import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.utils import timezone

from prosody_core.errors import InputError
from scoring.modelling import leases, rescoring, runs, tasks
from scoring.modelling.activation import activate
from scoring.modelling.models import Run
from scoring.modelling.outdated import Selection
from scoring.models import Response, Score
from scoring.records.erasure import erase_response
from tests.scoring.modelling.helpers import models_in_history, own_model, rescore


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(rescoring, "BATCH", 2)


def interrupt(platform, *, after):
    """Leave a run as a killed process would."""

    def die(run):
        if run.done >= after:
            raise SystemExit

    run = runs.claim_new_rescore(platform, Selection(), dry_run=False)
    with pytest.raises(SystemExit):
        runs.carry_out(run, die)
    return run


def let_leases_lapse():
    Run.objects.update(lease_ends_at=timezone.now())


def test_a_slow_batch_keeps_its_lease(platform):
    run = runs.claim_new_rescore(platform, Selection(), dry_run=False)
    let_leases_lapse()
    run.refresh_from_db()
    leases.keep(run)
    assert not leases.unheld().exists()


@pytest.mark.parametrize("resume", [rescore, tasks.resume_runs])
def test_it_resumes_after_a_kill(platform, add, small_batches, resume):
    responses = [add() for _ in range(5)]
    interrupt(platform, after=2)
    assert Score.objects.count() == 7
    let_leases_lapse()
    resume()
    run = Run.objects.get()
    assert (run.status, run.done, run.report["rescored"], run.cursor) == ("done", 5, 5, None)
    assert [len(models_in_history(response)) for response in responses] == [2] * 5


def test_a_holder_who_was_replaced_writes_nothing(platform, add, small_batches):
    add(), add(), add()
    stalled = interrupt(platform, after=2)
    let_leases_lapse()
    assert leases.claim(Run.objects.get())
    runs.carry_out(stalled)
    assert (Score.objects.count(), Run.objects.get().status) == (5, "running")


def test_a_second_run_waits_its_turn_or_is_refused(platform, other_platform, add, monkeypatch):
    add(other_platform)
    first = runs.claim_new_rescore(platform, Selection(), dry_run=False)
    second = runs.start_rescore(other_platform)
    tasks.resume_runs()
    assert Score.objects.count() == 1
    monkeypatch.setattr(runs.time, "sleep", lambda _: leases.record(first))
    with pytest.raises(CommandError, match="already running, for Acme"):
        rescore()
    assert "1 would be rescored" in rescore("--dry-run")

    runs.carry_out(first)
    tasks.resume_runs()
    second.refresh_from_db()
    assert (second.status, Score.objects.count()) == ("done", 2)


def test_of_processes_that_start_together_one_gets_the_lock(transactional_db, platform):
    start, claimed = threading.Barrier(4), []

    def try_to_start():
        start.wait()
        try:
            claimed.append(runs.claim_new_rescore(platform, Selection(), dry_run=False))
        except InputError:
            claimed.append(None)
        finally:
            connection.close()

    threads = [threading.Thread(target=try_to_start) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (claimed.count(None), Run.objects.count()) == (3, 1)


def test_an_activation_or_an_erasure_during_a_run(platform, add, small_batches):
    responses = [add() for _ in range(4)]

    def meddle(run):
        if run.done == 2 and not platform.active_model:
            activate(platform, own_model(platform))
            erase_response(responses.pop())

    runs.carry_out(runs.claim_new_rescore(platform, Selection(), dry_run=False), meddle)
    assert list(Response.objects.values_list("machine_model", flat=True)) == ["own-1"] * 3


def test_a_database_outage_leaves_the_run_to_be_resumed_but_not_for_ever(platform, add, monkeypatch):
    def outage(*_):
        raise OperationalError

    add()
    monkeypatch.setattr(rescoring, "append_scores", outage)
    run = runs.start_rescore(platform)
    for _ in range(runs.MOST_ATTEMPTS):
        with pytest.raises(OperationalError):
            tasks.resume_runs()
        let_leases_lapse()
    tasks.resume_runs()
    run.refresh_from_db()
    assert run.status == "failed"
    assert rescoring.describe(run)[-1] == "Stopped: It was interrupted 5 times at the same point."


def test_ctrl_c_ends_the_run(add, monkeypatch):
    def press(*_):
        raise KeyboardInterrupt

    add()
    monkeypatch.setattr(rescoring, "append_scores", press)
    with pytest.raises(CommandError, match="Stopped"):
        rescore()
    assert Run.objects.get().status == "failed"
    assert "1 not reached." in rescoring.describe(Run.objects.get())
