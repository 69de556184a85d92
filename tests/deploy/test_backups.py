"""`backup` and `restore`, as real commands beside a running service."""

from uuid import uuid4

import pytest

from benchmarks.clips import SAMPLE, joined_wav, with_note
from benchmarks.servers import kill_families
from benchmarks.service import Client, Service
from scoring.runtime.s3 import AudioBucket
from tests.scoring.test_s3 import server  # noqa: F401 - a fixture


@pytest.fixture(params=["embedded", "postgres-and-s3"])
def new_installation(request, folder):
    def settings():
        if request.param == "embedded":
            return {}
        s3 = request.getfixturevalue("server") | {"bucket_name": uuid4().hex}
        AudioBucket(**s3).bucket.create()
        keys = {f"S3_{name.removesuffix('_name').upper()}": value for name, value in s3.items()}
        return request.getfixturevalue("new_stack")() | keys

    return lambda: Service(folder, WORKERS=1, **settings())


def files_in(backup):
    return {path.name for path in (backup / "audio").rglob("*") if path.is_file()}


def test_a_restored_service_has_the_same_results_and_audio_and_finishes_the_queue(new_installation, tmp_path):
    clip, backup = joined_wav([SAMPLE], 4), tmp_path / "backup"
    audio = {name: with_note(clip, name.encode()) for name in ("scored", "erased", "queued", "too late")}
    with new_installation() as original:
        client = original.new_platform()
        worker = original.start("worker")
        original.serve("web")
        scored, erased = (client.submit(audio[name], test_taker=name) for name in ("scored", "erased"))
        result, _ = client.result(scored), client.result(erased)
        kill_families(worker)
        original.manage_or_fail("backup", str(backup))
        assert files_in(backup) == {scored, erased}
        (kept,) = backup.glob(f"audio/*/*/{scored}")
        copied_at = kept.stat().st_mtime_ns

        client.request("DELETE", "test-takers/erased/").raise_for_status()
        queued = client.submit(audio["queued"])
        assert "recordings (2)" in original.manage_or_fail("backup", str(backup))
        assert files_in(backup) == {scored, queued}
        assert kept.stat().st_mtime_ns == copied_at
        assert all(path.stat().st_mode & 0o077 == 0 for path in backup.iterdir() if path.name != "origin.txt")
        client.submit(audio["too late"])
        assert "The database is not empty" in original.run("restore", str(backup)).stderr

    with new_installation() as restored:
        assert "recordings (2)" in restored.manage_or_fail("restore", str(backup))
        restored.start("worker")
        restored.serve("web")
        client = Client(restored.url, client.key)
        assert result["status"] == "scored"
        assert client.result(scored) == result
        assert client.result(queued)["scores"] == result["scores"]
        assert client.get(f"responses/{scored}/audio/").content == audio["scored"]
        assert client.get(f"responses/{queued}/audio/").content == audio["queued"]
        latest = client.submit(audio["too late"])
        assert [each["id"] for each in client.every("responses/")] == [latest, queued, scored]
        restored.manage_or_fail("backup", str(backup))  # it is still the same installation


def test_a_backup_touches_no_folder_but_its_own(folder, tmp_path):
    first, second = Service(folder), Service(folder)
    backup, other = tmp_path / "backup", tmp_path / "other"
    (other / "audio").mkdir(parents=True)
    (other / "audio" / "song.wav").touch()
    assert "The database is empty" in first.run("backup", str(backup)).stderr
    assert "holds no backup" in first.run("restore", str(other)).stderr

    first.new_platform()
    second.new_platform()
    first.manage_or_fail("backup", str(backup))
    before = (backup / "database.sqlite3").read_bytes()
    assert "Name a new folder" in second.run("backup", str(backup)).stderr
    assert "Name a new folder" in first.run("backup", str(other)).stderr
    assert (backup / "database.sqlite3").read_bytes() == before
    assert files_in(other) == {"song.wav"}


def test_what_an_interrupted_backup_left_is_not_restored_and_lost_audio_is_reported(folder, tmp_path):
    backup = tmp_path / "backup"
    with Service(folder) as original:
        client = original.new_platform()
        original.serve("web")
        kept, lost = (client.submit(SAMPLE.read_bytes()) for _ in range(2))
        next(original.data.glob(f"audio/*/*/{lost}")).unlink()
        assert "(1; 1 more were missing)" in original.manage_or_fail("backup", str(backup))
    (copy,) = backup.glob(f"audio/*/*/{kept}")
    copy.with_name("newer-than-the-snapshot").write_bytes(b"voice")
    copy.with_name("half-copied.draft").write_bytes(b"vo")

    restored = Service(folder)
    assert "(1; 1 more were missing)" in restored.manage_or_fail("restore", str(backup))
    assert files_in(restored.data) == {kept}
