"""Audio in a bucket on a real SeaweedFS server."""

import json
import subprocess
from contextlib import suppress
from io import BytesIO
from uuid import uuid4

import pytest
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.storage import default_storage
from django.core.management import CommandError

from scoring.management.preflight import preflight
from scoring.models import Response
from scoring.runtime.s3 import AudioBucket
from tests.factories import wav_bytes
from tests.stack import eventually, free_port


@pytest.fixture(scope="module")
def server(tmp_path_factory, program):
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    identity = {"name": "test", "credentials": [{"accessKey": "access", "secretKey": "secret"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    command = [program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3.config=s3.json"]
    command += ["-master.volumeSizeLimitMB=16", "-volume.max=20", "-volume.minFreeSpace=0", "-master.raftHashicorp"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0"]
    command += [f"-{name}={number}" for name, number in (ports | {"s3.port": port}).items()]
    options = {
        "endpoint_url": f"http://127.0.0.1:{port}",
        "access_key": "access",
        "secret_key": "secret",
        "bucket_name": "audio",
    }

    def make_bucket():
        assert process.poll() is None
        with suppress(BotoCoreError, ClientError):
            return AudioBucket(**options).bucket.create()

    with subprocess.Popen(command, cwd=folder) as process:
        try:
            eventually(make_bucket)
            yield options
        finally:
            process.kill()


@pytest.fixture
def use_bucket(server, settings):
    def use(**changes):
        settings.S3_BUCKET = "audio"
        settings.STORAGES = settings.STORAGES | {
            "default": {"BACKEND": "scoring.runtime.s3.AudioBucket", "OPTIONS": server | changes}
        }

    return use


def recordings():
    return [name for name in default_storage.sizes() if name[0].isdigit()]


def upload(api, audio):
    return api.post("/api/v1/responses/", {"audio": BytesIO(audio), "test_taker": "ana"})


def test_audio_is_stored_scored_downloaded_and_erased(use_bucket, api, drain, sample_path):
    use_bucket()
    preflight()
    url = upload(api, sample_path.read_bytes())["Location"]
    drain()
    assert api.get(url).json()["status"] == "scored"
    large = wav_bytes(seconds=300)  # boto3 would send this much in several parts
    assert api.get(upload(api, large)["Location"] + "audio/").getvalue() == large
    first = Response.objects.earliest("pk")
    assert len(recordings()) == 2
    api.delete("/api/v1/test-takers/ana/")
    assert recordings() == []
    with pytest.raises(FileNotFoundError):
        first.open_audio()


@pytest.mark.parametrize("change", [{"secret_key": "wrong"}, {"endpoint_url": f"http://127.0.0.1:{free_port()}"}])
def test_an_unusable_bucket_stops_the_start_and_refuses_uploads(use_bucket, api, change):
    use_bucket(**change)
    with pytest.raises(CommandError, match="PROSODIST_S3"):
        preflight()
    answer = upload(api, wav_bytes())
    assert (answer.status_code, answer.json()["code"], Response.objects.count()) == (503, "storage_unavailable", 0)


def test_a_file_goes_in_one_request_without_the_checksums_that_some_stores_refuse(server):
    storage, sent = AudioBucket(**server), []
    storage.bucket.meta.client.meta.events.register("before-send", lambda request, **_: sent.append(request))
    storage.save("large", BytesIO(bytes(9_000_000)))
    assert {(request.method, "?" in request.url) for request in sent} == {("PUT", False)}
    assert storage.open("large").size == 9_000_000
    storage.delete("large")
    headers = {name.lower() for request in sent for name in request.headers}
    assert [name for name in headers if "checksum" in name or "trailer" in name] == []


def test_only_our_own_unfinished_uploads_are_removed(server):
    storage = AudioBucket(**server)
    for key in (f"2026-01-02/03/{uuid4()}", "someone/else"):
        storage.bucket.Object(key).initiate_multipart_upload().Part(1).upload(Body=b"voice")
    storage.abort_unfinished_uploads()
    assert [upload.key for upload in storage.bucket.multipart_uploads.all()] == ["someone/else"]
