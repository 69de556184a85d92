"""What users stored with the last release opens whole, on whichever database the suite runs on.

`make_archive.py` says what is in the archive. Never make it again to let a test pass: write a migration.
"""

import json
import shutil
import subprocess
import tarfile
from statistics import fmean

import pytest
import requests

from benchmarks.service import Client
from tests.conftest import require_program
from tests.scoring.upgrade.snapshot import ARCHIVE, PASSWORD, losses, read_route
from tests.stack import Stack

COMBINED = ("scores", "scale", "level", "by_scale")
OWN_MODEL_TOLERANCE = 0.4
"""On its scale of 1 to 4. A new upload goes through today's analysis, which may hear it a little differently."""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(ARCHIVE) as file:
        file.extractall(folder, filter="data")
    return folder


def new_installation(archive, folder):
    """Its `release` is the archive's folder for the same kind of database, and `record` what was noted there."""
    stack = Stack(folder)
    stack.release = archive / ("postgresql" if stack.server_url else "sqlite")
    stack.record = json.loads((stack.release / "record.json").read_text())
    stack.clients = {name: Client(stack.url, noted["key"]) for name, noted in stack.record["platforms"].items()}
    return stack


@pytest.fixture(scope="module")
def upgraded(archive, tmp_path_factory):
    """The release's own data folder and database, migrated in place."""
    with new_installation(archive, tmp_path_factory.mktemp("upgraded")) as stack:
        shutil.copytree(stack.release / "data", stack.folder / "data")
        if stack.server_url:
            load = [require_program("pg_restore"), "--no-owner", stack.release / "backup" / "database.pgdump"]
            subprocess.run([*load, "--dbname", stack.environment["PROSODIST_DATABASE_URL"]], check=True)
        migrated = stack.run("migrate")
        assert migrated.returncode == 0, migrated.stderr
        stack.serve("web")
        yield stack


def promised(route, answer):
    """Without what is worked out afresh for each request: an open sitting's combined scores, and the feedback."""
    if route.startswith("test-takers/") and "sittings" in answer:
        sittings = [one if one["finalised_at"] else without(one, *COMBINED) for one in answer["sittings"]]
        return (answer if sittings[0]["finalised_at"] else without(answer, *COMBINED)) | {"sittings": sittings}
    return without(answer, "feedback") if isinstance(answer, dict) else answer


def without(answer, *names):
    return {name: value for name, value in answer.items() if name not in names}


def assert_nothing_is_lost(stack):
    lost = [
        loss
        for name, client in stack.clients.items()
        for route, answer in stack.record["platforms"][name]["answers"].items()
        for loss in losses(promised(route, answer), read_route(client, route), route)
    ]
    assert not lost, f"{len(lost)} values are lost, among them:\n" + "\n".join(lost[:20])
    assert Client(stack.url, stack.record["revoked_key"]).request("GET", "responses/").status_code == 401


def test_every_value_that_the_api_gave_is_still_given(upgraded):
    assert_nothing_is_lost(upgraded)


def test_the_backup_restores(archive, tmp_path):
    with new_installation(archive, tmp_path) as stack:
        restored = stack.run("restore", str(stack.release / "backup"))
        assert restored.returncode == 0, restored.stderr
        stack.serve("web")
        assert_nothing_is_lost(stack)


@pytest.mark.parametrize(
    ("login", "pages"),
    [("admin", ["", "responses/", "test-takers/", "ratings/", "models/1/", "runs/", "team/"]), ("rater", ["review/"])],
)
def test_the_logins_open_the_console(upgraded, login, pages):
    console, url = requests.Session(), f"{upgraded.url}/admin/"
    token = console.get(f"{url}login/").cookies["csrftoken"]
    console.post(f"{url}login/", {"username": login, "password": PASSWORD, "csrfmiddlewaretoken": token})
    responses = upgraded.record["platforms"]["Acme"]["answers"]["responses/"]["results"]
    opened = responses if login == "admin" else responses[-1:]  # a rater sees only what they have rated
    for page in (*pages, *(f"responses/{response['id']}/" for response in opened)):
        assert console.get(f"{url}platforms/1/{page}", allow_redirects=False).status_code == 200, page


def first_answer_of(stack, test_taker):
    listed = stack.record["platforms"]["Acme"]["answers"]["responses/"]["results"]
    return next(response for response in reversed(listed) if response["test_taker"] == test_taker)


def test_work_goes_on_with_the_own_model_and_leaves_finalised_sittings_alone(upgraded):
    acme, waiting = upgraded.clients["Acme"], upgraded.record["waiting"]
    upgraded.start("worker")
    assert Client(upgraded.url, waiting["key"]).result(waiting["id"])["status"] == "scored"

    for old in (first_answer_of(upgraded, test_taker) for test_taker in ("taker-2", "taker-5")):
        new = acme.result(acme.submit(acme.get(f"responses/{old['id']}/audio/").content, analyses="asks"))
        assert (new["status"], new["model"], new["scale"]) == ("scored", "own-1", [1, 4])
        assert new["scores"]["delivery"] == pytest.approx(old["scores"]["delivery"], abs=OWN_MODEL_TOLERANCE)
        assert "asks" in new["analyses"]["utterances"][0]["predictions"]
    acme.request("DELETE", "test-takers/ana/").raise_for_status()

    planned = upgraded.run("rescore", "--dry-run")
    assert planned.returncode == 0, planned.stderr
    assert acme.upload(b"RIFF\0\0\0\0WAVE", test_taker="taker-0", sitting="june").json()["code"] == "sitting_finalised"


def test_a_sitting_that_was_finalised_then_has_a_report_and_keeps_its_rule_under_an_override(upgraded):
    acme = upgraded.clients["Acme"]
    (sitting,) = acme.get("sittings/?test_taker=taker-1&sitting=june").json()["results"]
    report = acme.get(f"sittings/{sitting['id']}/report/").text
    assert f'id="score">{sitting["credit"]:.2f}<' in report
    assert 'id="sound-1"' in report

    (silent,) = (item["response"] for item in sitting["items"] if item["state"] == "waived")
    code = f"""from scoring.records.history import override
override(Response.objects.get(pk="{silent}"), {{"delivery": 0}}, author="kim", reason="Nothing was said.")"""
    assert upgraded.run("shell", "-c", code).returncode == 0
    responses = acme.get("responses/?test_taker=taker-1&sitting=june").json()["results"]
    by_seconds = fmean([one["credit"] for one in responses], [one["speech_seconds"] or 1 for one in responses])
    changed = acme.get(f"sittings/{sitting['id']}/").json()
    assert (changed["credit"], changed["scale"], changed["revision"]) == (round(by_seconds, 2), [0, 10], 2)


def test_the_model_and_detector_files_score_a_recording(archive, tmp_path, sample_path):
    files = [f"--model={archive / 'files' / 'own-1.json'}", f"--detectors={archive / 'files' / 'detectors.json'}"]
    scored = Stack(tmp_path).run("score", "--json", *files, str(sample_path))
    assert scored.returncode == 0, scored.stderr
    result = json.loads(scored.stdout)
    assert (result["status"], result["model"]) == ("scored", "own-1")
    assert any(syllable["stressed"] for syllable in result["syllables"])
