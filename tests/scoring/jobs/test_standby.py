"""A worker is ready only while it can score the bundled sample."""

from functools import partial

import pytest
from django.core.management import CommandError

from prosody_core.errors import ProsodyError
from prosody_core.worker import Worker
from scoring.jobs import analyser as analysers
from scoring.jobs.readiness import a_worker_is_ready
from scoring.jobs.standby import Standby
from scoring.models import WorkerHeartbeat

prepare_with_a_broken_decoder = partial(exec, "import av, scoring.jobs.child as c; av.open = None; c.prepare('')", {})


def test_a_worker_that_scores_the_sample_reports_even_during_a_job(db, analyser):
    standby = Standby(analyser)
    standby.check()
    assert a_worker_is_ready()
    WorkerHeartbeat.objects.all().delete()
    with standby.analyser():
        standby.check()
    assert a_worker_is_ready()


def test_a_worker_that_cannot_score_the_sample_is_not_ready_and_does_not_start(db, monkeypatch):
    with Worker(prepare_with_a_broken_decoder) as broken, pytest.raises(ProsodyError, match="bundled sample"):
        Standby(broken).check()
    assert not a_worker_is_ready()
    monkeypatch.setattr(analysers, "new_analyser", partial(Worker, prepare_with_a_broken_decoder))
    with pytest.raises(CommandError, match=r"bundled sample.*requirements\.txt"):
        analysers.check_analysis()
