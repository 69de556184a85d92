import errno
import json
from io import BytesIO

import pytest
from django.db import OperationalError
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from api import waiting
from prosody_core.audio import formats
from scoring.models import ApiKey, Job, Response, TestTaker, UnwantedAudio
from scoring.records import erasure, uploads
from scoring.records.sittings import finalise
from tests.factories import make_response, wav_bytes


def problem(answer):
    assert answer["Content-Type"] == "application/problem+json"
    assert answer.json()["status"] == answer.status_code
    return answer.status_code, answer.json()["code"]


def post_raw(api, body, **extra):
    return api.generic("POST", "/api/v1/responses/", body, MULTIPART_CONTENT, **extra)


def test_an_upload_is_stored_as_sent_and_queued(api, upload, stored_audio):
    audio = wav_bytes(seconds=70)  # large enough to be spooled
    metadata = {"attempt": 2, "tags": ["é"]}
    answer = upload(
        audio,
        item="q1",
        sitting="june",
        transcript="Hi.",
        groups='{"age": 12, "l1": null}',
        metadata=json.dumps(metadata),
    )
    assert answer.status_code == 202
    result = api.get(answer["Location"]).json()
    assert result == answer.json()
    assert (result["status"], result["scores"], result["words"]) == ("queued", None, None)
    assert (result["item"], result["sitting"], result["groups"], result["metadata"]) == (
        "q1",
        "june",
        {"age": "12"},
        metadata,
    )
    assert Job.objects.get().response.supplied_transcript == "Hi."
    (file,) = stored_audio()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (audio, 0o600)
    assert not UnwantedAudio.objects.exists()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("test_taker", ""),
        ("test_taker", " "),
        ("test_taker", ".."),
        ("test_taker", "ab\n"),
        ("test_taker", "x" * 256),
        ("test_taker", "José".encode("latin-1").decode(errors="replace")),
        ("sittting", "june"),
        ("transcript", "a\0"),
        ("transcript", "word " * 7000),
        ("groups", "l1=es"),
        ("groups", '{"l1": ["es"]}'),
        ("metadata", "[1]"),
        ("metadata", '{"a": NaN}'),
        ("metadata", '{"a": 1e999}'),
        ("metadata", r'{"a": "\u0000"}'),
        ("metadata", r'{"\ud800": 1}'),
        ("metadata", '{"a":' + "[" * 4000 + "]" * 4000 + "}"),
        ("metadata", json.dumps({"a": "x" * 9000})),
        ("analyses", "mood,horoscope"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_field_is_named(upload, field, value):
    answer = upload(**{field: value})
    assert problem(answer) == (400, "invalid_request")
    assert list(answer.json()["errors"]) == [field]
    assert not Response.objects.exists()


@pytest.mark.parametrize(
    ("audio", "code"),
    [(b"", "empty_file"), (b"<html>", "unsupported_format"), (b"#EXTM3U\na.wav\n", "unsupported_format")],
)
def test_what_is_not_audio_is_415(upload, audio, code):
    assert problem(upload(audio)) == (415, code)


def test_json_is_415(api):
    assert problem(api.post("/api/v1/responses/", {}, "application/json")) == (415, "unsupported_media_type")


def test_a_transcript_sent_as_a_file_is_told_how_to_send_it(upload):
    assert "as text" in upload(transcript=BytesIO(b"Hello.")).json()["detail"]


def test_two_recordings_are_refused(api):
    answer = api.post("/api/v1/responses/", {"audio": [BytesIO(wav_bytes()), BytesIO(wav_bytes())], "test_taker": "a"})
    assert problem(answer) == (400, "invalid_request")


def test_a_declared_length_over_the_limit_is_refused_unread(api):
    assert problem(post_raw(api, b"x", CONTENT_LENGTH=str(200 << 20))) == (413, "file_too_large")


def test_the_size_limit_is_exact(upload, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", len(wav_bytes()))
    assert upload(wav_bytes()).status_code == 202
    assert problem(upload(wav_bytes() + b"\0")) == (413, "file_too_large")


def test_a_request_cut_off_inside_a_field_is_refused(api):
    body = encode_multipart(BOUNDARY, {"audio": BytesIO(wav_bytes()), "test_taker": "annabel"})
    assert problem(post_raw(api, body[: body.index(b"annabel") + 4])) == (400, "malformed_request")
    assert not TestTaker.objects.exists()


def test_a_finalised_sitting_takes_no_upload(platform, upload, stored_audio):
    finalise(make_response(platform, sitting="june").sitting)
    assert problem(upload(sitting="june")) == (409, "sitting_finalised")
    assert len(stored_audio()) == 1
    assert upload(sitting="july").status_code == 202


def test_a_retry_returns_the_first_response(upload, other_platform):
    key = {"Idempotency-Key": "k"}
    first, again = upload(headers=key), upload(headers=key)
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (202, first.json(), "true")
    assert problem(upload(headers=key, item="other")) == (422, "idempotency_key_reused")
    assert problem(upload(wav_bytes(hertz=300), headers=key)) == (422, "idempotency_key_reused")
    rival = upload(headers=key | {"Authorization": f"Bearer {ApiKey.issue(other_platform)}"})
    assert rival.json()["id"] != first.json()["id"]


def test_racing_retries_make_one_response(together, upload, api_key, stored_audio):
    headers = {"Idempotency-Key": "k", "Authorization": f"Bearer {api_key}"}
    answers = together(*[lambda: upload(client=Client(), headers=headers)] * 6)
    assert {(answer.status_code, answer.json()["id"]) for answer in answers} == {(202, str(Response.objects.get().pk))}
    assert len(stored_audio()) == 1


def test_racing_uploads_share_one_new_test_taker(together, upload, api_key):
    headers = {"Authorization": f"Bearer {api_key}"}
    together(*[lambda: upload(client=Client(), headers=headers)] * 6)
    assert TestTaker.objects.get().sittings.get().responses.count() == 6


def test_a_full_disk_gives_503_and_leaves_nothing(upload, stored_audio, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    answer = upload()
    assert (problem(answer), answer["Retry-After"]) == ((503, "storage_unavailable"), "5")
    assert (stored_audio(), TestTaker.objects.count(), UnwantedAudio.objects.count()) == ([], 0, 0)


def test_audio_whose_record_was_never_made_is_swept(upload, stored_audio, monkeypatch):
    def lost(*_):
        raise OperationalError("server closed the connection")

    monkeypatch.setattr(uploads, "_record", lost)
    assert problem(upload()) == (503, "database_unavailable")
    erasure.delete_unwanted_audio()
    assert len(stored_audio()) == 1, "an upload may still be in progress"
    UnwantedAudio.objects.update(due_at="2000-01-01T00:00Z")
    erasure.delete_unwanted_audio()
    assert stored_audio() == []


def test_a_wait_that_runs_out_gives_202(upload, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_WAIT_SECONDS", 0.1)
    answer = upload(headers={"Prefer": "respond-async, wait=999999"})
    assert (answer.status_code, answer.json()["status"]) == (202, "queued")


@pytest.mark.parametrize(("header", "seconds"), [("wait=5", 5), ("x, Wait = 7", 7), ("wait=-1", 0), ("await=3", 0)])
def test_the_prefer_header(rf, header, seconds):
    assert waiting.preferred_wait(rf.get("/", headers={"Prefer": header})) == seconds
