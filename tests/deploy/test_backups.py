"""`backup` and `restore`, as real commands beside a running service."""

import shutil
from uuid import uuid4

import pytest

from benchmarks.clips import SAMPLE, joined_wav, with_note
from benchmarks.servers import kill_families
from benchmarks.service import Client, Service
from scoring.runtime.s3 import AudioBucket
from tests.scoring.test_s3 import server  # noqa: F401 - a fixture

NAMES = ("zelda-z", "yusuf-y", "xenia-x")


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
    return {path.name for path in (backup / "audio").glob("*/*/*") if path.is_file()}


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
        erased_later = client.submit(audio["erased"], test_taker="erased-later")
        assert "recordings (3)" in original.manage_or_fail("backup", str(backup))
        assert files_in(backup) == {scored, queued, erased_later}
        assert kept.stat().st_mtime_ns == copied_at
        assert all(path.stat().st_mode & 0o077 == 0 for path in backup.iterdir() if path.name != "origin.txt")
        client.submit(audio["too late"])
        assert "The database is not empty" in original.run("restore", str(backup)).stderr
        client.request("DELETE", "test-takers/erased-later/").raise_for_status()
    shutil.rmtree(original.data / "erasures")  # The audio storage has the log too.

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
    assert (other / "audio" / "song.wav").exists()


@pytest.fixture(scope="module")
def installation(folder):
    """A stopped service with three recordings and a spare key, and its backup."""
    with Service(folder) as service:
        service.platform = service.new_platform("Acme")
        service.spare_key = service.manage_or_fail("keys", "Acme", "add").split()[-1]
        service.serve("web")
        service.ids = [service.platform.submit(SAMPLE.read_bytes(), test_taker=name) for name in NAMES]
    service.manage_or_fail("backup", str(service.folder / "backup"))
    return service


@pytest.fixture
def original(installation, folder):
    """A copy of that service, to change at will."""
    service = Service(folder)
    shutil.copytree(installation.data, service.data)
    return service


@pytest.fixture
def backup(installation, tmp_path):
    return shutil.copytree(installation.folder / "backup", tmp_path / "backup")


def recording(parent, response_id):
    return next(parent.glob(f"audio/*/*/{response_id}"))


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def failure(run):
    assert (run.returncode, "Traceback" in run.stderr) == (1, False), run.stderr
    return run.stderr


def test_a_backup_mends_its_damaged_copies(installation, original, backup):
    emptied, changed, deleted = (recording(backup, response_id) for response_id in installation.ids)
    emptied.write_bytes(b"")
    flip_a_byte(changed)
    deleted.unlink()
    original.manage_or_fail("backup", str(backup))
    assert {path.read_bytes() for path in (emptied, changed, deleted)} == {SAMPLE.read_bytes()}


def test_a_backup_fails_if_recordings_are_lost_and_keeps_its_whole_copies(installation, original, backup):
    emptied, lost, changed = installation.ids
    recording(original.data, emptied).write_bytes(b"")
    for parent in (original.data, backup):
        recording(parent, lost).unlink()
        flip_a_byte(recording(parent, changed))
    for _ in range(2):
        no_copy, only_copy = failure(original.run("backup", str(backup))).splitlines()
        assert (lost in no_copy, changed in no_copy, emptied in only_copy) == (True, True, True)
    assert recording(backup, emptied).read_bytes() == SAMPLE.read_bytes()

    shutil.rmtree(original.data / "audio")
    assert "Is its volume mounted" in failure(original.run("backup", str(backup)))


@pytest.mark.parametrize("has_manifest", [True, False], ids=["checksums", "first release"])
def test_a_damaged_database_is_not_restored(folder, backup, has_manifest):
    dump, service = backup / "database.sqlite3", Service(folder)
    whole = dump.read_bytes()
    if not has_manifest:
        (backup / "manifest.json").unlink()
    for damaged in (b"", whole[: len(whole) // 2]):
        dump.write_bytes(damaged)
        assert "damaged or cut short" in failure(service.run("restore", str(backup)))
    assert files_in(service.data) == set()


def test_a_restore_takes_what_is_whole_and_fails_on_the_rest(installation, folder, backup):
    kept, changed, deleted = installation.ids
    flip_a_byte(recording(backup, changed))
    recording(backup, deleted).unlink()
    # A backup that was killed just after it replaced the dump leaves these.
    recording(backup, kept).with_name("newer-than-the-snapshot").write_bytes(b"voice")
    (backup / "manifest.json").rename(backup / "manifest.next.json")
    service = Service(folder)
    assert "damaged in the backup (2)" in failure(service.run("restore", str(backup)))
    assert files_in(service.data) == {kept}


def test_a_restore_refuses_storage_that_holds_other_files(folder, backup):
    service = Service(folder)
    (service.data / "audio").mkdir(parents=True)
    (service.data / "audio" / "newer").write_bytes(b"voice")
    assert "storage is not empty" in failure(service.run("restore", str(backup)))


def test_an_interrupted_restore_must_be_finished_before_the_service_starts(folder, backup):
    service = Service(folder)
    killed = "import os; from pathlib import Path; from scoring.backups import restoring; "
    killed += f"restoring.repeat = lambda _: os._exit(9); restoring.restore(Path({str(backup)!r}))"
    assert service.run("shell", "--no-imports", "-c", killed).returncode == 9
    assert "A restore was interrupted" in failure(service.run("scheduler"))
    assert "recordings (3)" in service.manage_or_fail("restore", str(backup))
    assert not (service.data / "audio" / ".restoring").exists()


def test_a_restore_repeats_erasures_and_revocations_from_wherever_the_log_survived(
    installation, original, folder, backup
):
    _, second, kept = installation.ids
    original.manage_or_fail("backup", str(backup))
    with original:
        original.serve("web")
        client = Client(original.url, installation.platform.key)
        for path in (f"test-takers/{NAMES[0]}/", f"responses/{second}/"):
            client.request("DELETE", path).raise_for_status()
    original.manage_or_fail("keys", "Acme", "revoke", installation.spare_key)
    log = [path.name + path.read_text() for path in (original.data / "erasures").iterdir()]
    assert len(log) == 3
    assert not [entry for entry in log if any(secret in entry for secret in (*NAMES, installation.spare_key[4:]))]

    with Service(folder) as restored:  # The backup says where the old data folder is.
        restored.manage_or_fail("restore", str(backup))
        restored.serve("web")
        assert [taker["id"] for taker in Client(restored.url, client.key).every("test-takers/")] == [NAMES[2]]
        assert Client(restored.url, installation.spare_key).request("GET", "responses/").status_code == 401
    assert files_in(restored.data) == {kept}

    later = backup.with_name("later")
    original.manage_or_fail("backup", str(later))
    shutil.rmtree(original.data)
    assert "log was not found" in Service(folder).manage_or_fail("restore", str(backup))
    printed = Service(folder).manage_or_fail("restore", str(backup), f"--erasures={later}")
    assert "test-takers (1), responses (1), keys (1)" in printed
