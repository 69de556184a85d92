import io
import json
import logging
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from scoring.jobs import readiness
from scoring.models import Job, WorkerHeartbeat
from scoring.runtime import health
from scoring.runtime.logs import JsonFormatter
from tests.factories import make_response, queue_response


@pytest.fixture
def log():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonFormatter())
    logging.getLogger().addHandler(handler)
    yield handler.stream.getvalue
    logging.getLogger().removeHandler(handler)


def test_liveness_needs_no_database_key_or_known_host(client):
    assert client.get("/healthz", headers={"Host": "pod-7"}).json() == {"status": "ok"}


def test_it_is_degraded_unless_a_worker_has_lately_been_ready(client, db):
    def state():
        answer = client.get("/readyz?strict")
        return answer.status_code, answer.json()["worker"], client.get("/readyz").status_code

    assert state() == (503, False, 200)
    readiness.report_ready()
    assert state() == (200, True, 200)
    WorkerHeartbeat.objects.update(seen_at=timezone.now() - readiness.SILENCE)
    assert state() == (503, False, 200)


def test_an_old_queue_is_degraded_but_still_takes_uploads(client, platform):
    readiness.report_ready()
    assert client.get("/readyz?strict").status_code == 200
    queue_response(platform)
    Job.objects.update(created_at=timezone.now() - timedelta(hours=1))
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()["status"]) == (200, "degraded")
    assert 3600 <= answer.json()["oldest_waiting_seconds"] < 4000
    assert client.get("/readyz?strict").status_code == 503


def test_without_storage_it_is_not_ready(client, db, stored_audio, tmp_path, monkeypatch):
    (tmp_path / "audio").rename(tmp_path / "unmounted")
    (tmp_path / "audio").mkdir()
    monkeypatch.setattr(health, "_storage_was_up", health._storage_was_up.__wrapped__)
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()["storage"]) == (503, False)


def test_metrics(client, api, platform):
    make_response(platform)
    queue_response(platform)
    api.get("/api/v1/test-takers/ana/")
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert values["prosodist_jobs_waiting", "live"] == values["prosodist_recent_responses", "scored"] == 1
    assert values["prosodist_http_requests_total", "GET", "/api/v1/test-takers/<path:id>/", "200"] >= 1
    assert values["prosodist_recent_result_seconds",] > 0


def test_metrics_are_not_public(client, db, settings):
    assert client.get("/metrics", headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 403
    settings.METRICS_TOKEN = "token"
    assert client.get("/metrics").status_code == 403
    assert client.get("/metrics", headers={"Authorization": "Bearer token"}).status_code == 200


def test_logs_have_request_ids_and_nothing_personal(api, api_key, upload, log, monkeypatch):
    person, words = "zelda@example.com", "my secret words"

    def choke(*_):
        raise KeyError(person, words)

    upload(test_taker=person, transcript=words, headers={"X-Request-ID": "request-1"})
    api.get(f"/api/v1/responses/?test_taker={person}")
    api.get(f"/api/v1/test-takers/{person}x/")
    api.get(f"/elsewhere/{person}/")
    monkeypatch.setattr("api.views.takers.assemble", choke)
    failure = api.get(f"/api/v1/test-takers/{person}/")

    assert (failure.status_code, failure.json()["request_id"]) == (500, failure["X-Request-ID"])
    lines = [json.loads(line) for line in log().splitlines()]
    assert [line["message"] for line in lines if line.get("request_id") == "request-1"] == [
        "Upload accepted",
        "Request",
    ]
    assert [line["request_id"] for line in lines if "KeyError" in line.get("exception", "")] == [
        failure["X-Request-ID"]
    ]
    assert not [secret for secret in (person, words, api_key) if secret in log() or secret in failure.text]
