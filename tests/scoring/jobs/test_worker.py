"""The worker, with a real analysis process."""

import json
import os
import subprocess
import time

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

import prosody_core
from prosody_core.worker import Worker
from scoring.jobs import child, queue, worker
from scoring.jobs.analyser import AnalysisError, JobWithdrawnError, check_analysis, measure
from scoring.models import Job, Response, StoredAnalysis
from scoring.records.erasure import erase_test_taker
from tests.factories import queue_response, wav_bytes


@pytest.fixture
def bare(db):
    """An analyser whose process loads no model, for functions that misbehave."""
    with Worker() as analyser:
        yield analyser


def misbehave(monkeypatch, analyser, *work):
    """Make the process do `work`, a function and its arguments, in place of every analysis."""
    run = analyser.run
    monkeypatch.setattr(analyser, "run", lambda *_, **options: run(*work, **options))


def retry_now():
    Job.objects.update(available_at=timezone.now())


def test_the_service_gives_the_librarys_result(api, platform, drain, hook, sample_path):
    response = queue_response(platform, audio=sample_path.read_bytes())
    drain()
    result, expected = api.get(f"/api/v1/responses/{response}/").json(), prosody_core.score_file(sample_path).to_dict()
    assert result["status"] == "scored"
    assert {name: result[name] for name in expected} == expected
    assert [event["type"] for event in hook.events()] == ["response.scored"]


def test_a_refused_answer_has_the_librarys_metrics_too(api, platform, drain, program, tmp_path):
    text = "Ich glaube, dass man am besten in der Bücherei lernen kann, weil es dort morgens sehr ruhig ist."
    subprocess.run([program("espeak-ng"), "-v", "de", "-s", "150", "-w", tmp_path / "de.wav", text], check=True)
    response = queue_response(platform, audio=(tmp_path / "de.wav").read_bytes())
    drain()
    result = api.get(f"/api/v1/responses/{response}/").json()
    expected = prosody_core.score_file(tmp_path / "de.wav").to_dict()
    assert (result["reason"]["code"], result["metrics"] is None) == ("not_english", False)
    assert {name: result[name] for name in expected} == expected


def test_a_supplied_transcript_is_used(platform, drain, sample_path):
    text = sample_path.with_suffix(".txt").read_text().strip().upper()
    queue_response(platform, audio=sample_path.read_bytes(), supplied_transcript=text)
    drain()
    assert Response.objects.get().load_measurement().analysis.transcript == text


def test_what_is_no_answer_is_unscorable_with_its_cause(platform, drain, hook, sample_path):
    platform.min_speech_seconds = 60
    platform.save()
    cut, tone, short = (
        queue_response(platform, audio=audio) for audio in (wav_bytes()[:9000], wav_bytes(), sample_path.read_bytes())
    )
    drain()
    found = Response.objects.in_bulk()
    assert {response.status for response in found.values()} == {"unscorable"}
    assert (found[cut.pk].reason_code, found[cut.pk].duration, found[tone.pk].duration) == ("damaged_audio", None, 0.5)
    assert (found[short.pk].reason_code, hasattr(found[short.pk], "stored_features")) == ("too_little_speech", True)
    assert [event["type"] for event in hook.events()] == ["response.unscorable"] * 3


def test_optional_analyses_are_stored_and_change_no_score(api, platform, drain, sample_path):
    def upload(**fields):
        with sample_path.open("rb") as audio:
            return api.post("/api/v1/responses/", {"audio": audio, "test_taker": "ana", **fields})["Location"]

    urls = upload(), upload(analyses=["mood, intonation", "features"])
    drain()
    plain, asked = (api.get(url).json() for url in urls)
    assert (plain["analyses"], plain["scores"]) == (None, asked["scores"])
    assert {"mood", "intonation", "features"} <= asked["analyses"]["utterances"][0].keys()


def test_a_fault_in_an_optional_analysis_costs_no_score(analyser, sample_path):
    measurement = measure(analyser, child.Request(sample_path.read_bytes(), analyses=("unknown",)), lambda: None)
    assert measurement.features is not None
    assert measurement.states["error"]["code"] == "analysis_error"


@pytest.mark.parametrize(
    ("misbehaviour", "code"),
    [
        ((time.sleep, 600), "analysis_timed_out"),
        ((os._exit, 1), "analysis_crashed"),
        ((int, "secret"), "analysis_error"),
    ],
)
def test_a_bad_recording_is_retried_then_failed_and_holds_up_nobody(
    platform, bare, settings, monkeypatch, misbehaviour, code
):
    settings.ANALYSIS_TIME_LIMIT = 0.2 if code == "analysis_timed_out" else 600
    misbehave(monkeypatch, bare, *misbehaviour)
    endpoint = platform.webhooks.create(url="https://platform.example/hook")
    bad = queue_response(platform)
    assert worker.work_once(bare)
    Job.objects.update(available_at="2100-01-01T00:00Z")  # however slow this machine is
    assert (queue_response(platform), Response.objects.get(pk=bad.pk).status) == (queue.claim().response, "queued")
    Job.objects.exclude(response=bad).delete()
    for _ in range(worker.MAX_FAULTS - 1):
        retry_now()
        assert worker.work_once(bare)
    bad.refresh_from_db()
    assert (bad.status, bad.reason_code, Job.objects.count()) == ("failed", code, 0)
    assert endpoint.deliveries.get().event == "response.failed"


def test_a_trace_leaves_out_the_data(bare, monkeypatch):
    misbehave(monkeypatch, bare, json.loads, "secret")
    with pytest.raises(AnalysisError) as caught:
        measure(bare, child.Request(b""), lambda: None)
    assert "raw_decode" in caught.value.trace
    assert caught.value.trace.endswith("JSONDecodeError")


def test_erasure_stops_a_running_job(transactional_db, platform, bare, settings, monkeypatch):
    settings.JOB_LEASE_SECONDS = 0.3
    misbehave(monkeypatch, bare, time.sleep, 600)
    response = queue_response(platform)
    job = queue.claim()
    erase_test_taker(response.test_taker)
    with pytest.raises(JobWithdrawnError):
        measure(bare, child.Request(b""), lambda: worker.keep_lease(job))
    assert not StoredAnalysis.objects.exists()


def test_a_job_that_keeps_killing_its_worker_fails(platform, bare):
    queue_response(platform)
    for _ in range(worker.MAX_ATTEMPTS):
        assert queue.claim()
        retry_now()
    worker.work_once(bare)
    assert Response.objects.get().status == "failed"


def test_a_storage_outage_costs_no_attempt(platform, bare, monkeypatch):
    def unreachable(self):
        raise ConnectionRefusedError

    queue_response(platform)
    monkeypatch.setattr(Response, "open_audio", unreachable)
    worker.work_once(bare)
    assert (Job.objects.get().attempts, Response.objects.get().status) == (0, "queued")


def test_lost_audio_is_our_fault(platform, bare):
    default_storage.delete(queue_response(platform).audio_name)
    while worker.work_once(bare):
        retry_now()
    assert list(Response.objects.values_list("status", "reason_code")) == [("failed", "audio_missing")]


def test_bad_detectors_stop_the_start(db, settings, tmp_path):
    settings.DETECTORS = str(tmp_path / "detectors.json")
    with pytest.raises(CommandError, match="PROSODIST_DETECTORS"):
        call_command("check")
    (tmp_path / "detectors.json").write_text("{}")
    with pytest.raises(CommandError, match="detectors"):
        check_analysis()
