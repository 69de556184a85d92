from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from io import BytesIO
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.result import Result
from scoring.jobs import queue, results
from scoring.jobs.analyser import CRASHED
from scoring.management.preflight import preflight
from scoring.models import Response, Score, TestTaker, UnwantedAudio
from scoring.records import erasure, history
from scoring.runtime import erasure_log
from scoring.runtime.storage import MARK, DurableFileStorage, audio_storage
from scoring.tasks import sweep
from tests.factories import make_measurement, make_rating, make_response, make_scores, queue_response, wav_bytes


def tables_in_use():
    return {model.__name__ for model in apps.get_models() if "scoring" in model.__module__ and model.objects.exists()}


@pytest.mark.parametrize("path", ["test-takers/zelda-z", "responses/{}"])
def test_nothing_is_left(transactional_db, api, platform, stored_audio, path):
    platform.webhooks.create(url="https://platform.example/hook")
    response = make_response(platform, test_taker="zelda-z", sitting="zelda-z", metadata={"name": "zelda-z"})
    make_rating(response, note="zelda-z")
    history.override(response, {"delivery": 3}, author="kim", reason="zelda-z")
    queue.reanalyse([response.pk])
    assert api.delete(f"/api/v1/{path.format(response)}/").status_code == 204
    assert (tables_in_use(), stored_audio()) == ({"Platform", "ApiKey", "Rater", "WebhookEndpoint"}, [])
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        assert not [file for file in database.parent.glob(f"{database.name}*") if b"zelda-z" in file.read_bytes()]


def test_erasing_a_response_keeps_its_neighbours(transactional_db, platform, stored_audio):
    gone, kept = make_response(platform), make_response(platform)
    erasure.erase_response(gone)
    assert (Response.objects.get(), Score.objects.get().response, len(stored_audio())) == (kept, kept, 1)


def test_erasure_racing_a_worker_and_an_upload_leaves_no_stray(together, platform, stored_audio):
    for _ in range(8):
        erased = queue_response(platform)
        finish = partial(results.complete, queue.claim(), Result(make_measurement(), make_scores()), DEFAULT_SCALE)
        together(finish, partial(erasure.erase_test_taker, erased.test_taker), partial(queue_response, platform))
        assert not Response.objects.filter(pk=erased.pk).exists()
        assert not Score.objects.exists()
        assert [file.name for file in stored_audio()] == [str(response) for response in Response.objects.all()]
        for test_taker in TestTaker.objects.all():
            erasure.erase_test_taker(test_taker)


def test_audio_is_deleted_once_the_storage_is_back(transactional_db, platform, stored_audio):
    def unreachable(self, name):
        raise ConnectionRefusedError

    response = make_response(platform)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DurableFileStorage, "delete", unreachable)
        erasure.erase_response(response)
    assert (Response.objects.count(), len(stored_audio())) == (0, 1)
    erasure.delete_unwanted_audio()
    assert (stored_audio(), UnwantedAudio.objects.count()) == ([], 0)


def test_retention_deletes_old_audio_and_keeps_the_features(
    transactional_db, platform, other_platform, settings, stored_audio
):
    old, waiting, exempt = make_response(platform), queue_response(platform), make_response(other_platform)
    Response.objects.update(created_at=timezone.now() - timedelta(days=31))
    recent = make_response(platform)
    erasure.expire_audio()
    assert len(stored_audio()) == 4, "audio is kept by default"
    settings.AUDIO_RETENTION_DAYS, other_platform.audio_retention_days = 30, 90
    other_platform.save()
    erasure.expire_audio()
    assert {file.name for file in stored_audio()} == {str(waiting), str(exempt), str(recent)}
    old.refresh_from_db()
    assert (old.audio_name, old.delivery, old.load_measurement().features.speech_seconds) == ("", 7.0, 10)


def test_the_audio_of_a_failed_response_is_kept_for_a_retry_but_not_for_good(transactional_db, platform, stored_audio):
    platform.audio_retention_days = 0
    platform.save()
    failed = queue_response(platform)
    results.fail(queue.claim(), CRASHED)
    make_response(platform)
    erasure.expire_audio()
    assert [file.name for file in stored_audio()] == [str(failed)]
    Response.objects.update(finished_at=timezone.now() - erasure.RETRY_PERIOD)
    erasure.expire_audio()
    assert stored_audio() == []


@contextmanager
def unmounted(folder):
    volume = folder.rename(folder.with_name("volume"))
    folder.mkdir()
    yield
    folder.rmdir()  # It fails if anything was written to the mount point.
    volume.rename(folder)


def test_an_unmounted_volume_is_an_outage_and_not_an_empty_storage(
    transactional_db, api, platform, stored_audio, tmp_path
):
    erased, kept = make_response(platform, test_taker="gone"), make_response(platform)
    with unmounted(tmp_path / "audio"):
        assert api.delete("/api/v1/test-takers/gone/").status_code == 204
        sweep()
        assert UnwantedAudio.objects.get().name == erased.audio_name
        assert api.get(f"/api/v1/responses/{kept}/audio/").json()["code"] == "storage_unavailable"
        upload = api.post("/api/v1/responses/", {"audio": BytesIO(wav_bytes()), "test_taker": "ana"})
        assert upload.json()["code"] == "storage_unavailable"
        with pytest.raises(CommandError, match="Is its volume mounted"):
            preflight()
    sweep()
    assert [file.name for file in stored_audio()] == [str(kept)]
    assert len(erasure_log.read_storage(audio_storage())) == 1


def test_a_storage_with_no_mark_is_adopted_if_it_has_the_recordings(platform, stored_audio, tmp_path):
    make_response(platform)
    (tmp_path / "audio" / MARK).unlink()
    preflight()
    assert audio_storage().is_marked()
