"""The package as users install it: from a wheel and from a git URL, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.stack import Stack

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not os.environ.get("PROSODIST_TEST_INSTALL"), reason="downloads every dependency; set PROSODIST_TEST_INSTALL=1"
)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    subprocess.run(["git", "clone", "-q", ROOT, folder], check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, clone], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


def test_the_wheel_holds_every_file_of_the_packages(clone, wheel):
    tracked = subprocess.check_output(["git", "ls-files", "api", "scoring", "prosody_core"], cwd=clone, text=True)
    assert set(tracked.splitlines()) - set(zipfile.ZipFile(wheel).namelist()) == set()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_score_and_serve_work_when_installed(source, clone, wheel, programs, tmp_path, sample_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run([programs / "pip", "uninstall", "-q", "-y", "prosodist"], check=True)
    target = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    subprocess.run([programs / "pip", "install", "-q", "-c", ROOT / "requirements.txt", target], check=True)
    shutil.copy(sample_path, "answer.opus")

    with Stack(tmp_path) as stack:
        stack.manage = [programs / "prosodist"]
        scored = json.loads(stack.run("score", "--json", "answer.opus").stdout)
        client = stack.client()
        stack.serve()
        upload = {"files": {"audio": sample_path.read_bytes()}, "data": {"test_taker": "ana"}}
        served = client.post(f"{stack.url}/api/v1/responses/", **upload, headers={"Prefer": "wait=60"}).json()
        assert (served["status"], served["scores"]) == ("scored", scored["scores"])
        assert client.get(f"{stack.url}/static/admin/css/base.css").ok
