"""What was asked travels with an upload, and what the answer is worth comes back with its score."""

import csv
import hashlib
import io
import json

import pytest

from prosody_core.task import FREE_TASK, Task
from scoring.jobs import worker
from scoring.models import Job, Response
from scoring.records.history import override
from tests.factories import make_response, make_scores, wav_bytes


def test_the_task_reaches_the_analysis(upload):
    upload(prompt="Why?", passage="Because.", expected_seconds="45", answer_starts_at="0")
    assert worker._request(Job.objects.get()).task == Task("Why?", "Because.", 45, 0)


def test_blank_fields_are_no_task(upload):
    upload(prompt="", passage=" ", expected_seconds="", answer_starts_at="")
    assert Response.objects.get().task == FREE_TASK


@pytest.mark.parametrize(
    "field",
    [
        {"expected_seconds": "0"},
        {"expected_seconds": "45000"},
        {"expected_seconds": "nan"},
        {"answer_starts_at": "-1"},
        {"answer_starts_at": "soon"},
        {"passage": "a" * 20_001},
    ],
)
def test_a_task_out_of_range_is_refused_by_name(upload, field):
    answer = upload(**field)
    assert (answer.status_code, answer.json()["errors"].keys()) == (400, field.keys())


def test_the_task_is_part_of_the_fingerprint_only_when_given(upload):
    once = {"headers": {"Idempotency-Key": "once"}}
    upload(**once)
    fields = {"item": "", "supplied_transcript": "", "groups": {}, "metadata": {}, "analyses": []}
    released = hashlib.sha256(json.dumps(["ana", "", fields], sort_keys=True).encode() + wav_bytes())
    assert Response.objects.get().fingerprint == released.hexdigest()
    assert upload(passage="", expected_seconds="", **once)["Idempotent-Replayed"] == "true"
    assert upload(answer_starts_at="0", **once).status_code == upload(passage="Hi.", **once).status_code == 422


def test_completeness_and_credit_are_stored_and_exported(api, platform):
    response = make_response(platform, verdict=make_scores(8.0, completeness=0.5, pronunciation=6.0))
    result = api.get(f"/api/v1/responses/{response.pk}/").json()
    assert (result["completeness"], result["credit"], result["scores"]["pronunciation"]) == (0.5, 4, 6)
    (row,) = csv.DictReader(io.StringIO(api.get("/api/v1/exports/responses.csv").getvalue().decode()))
    assert (row["completeness"], row["credit"], row["pronunciation"]) == ("0.5", "4.0", "6.0")


def test_only_a_reviewers_delivery_changes_the_credit(platform):
    response = make_response(platform, verdict=make_scores(8.0, completeness=0.5))
    assert override(response, {"fluency": 9}, author="rae", reason="Fluent.").credit == 4
    assert override(response, {"delivery": 7}, author="rae", reason="The item was cut off.").credit == 7
