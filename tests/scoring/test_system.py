import platform
import sys
from pathlib import Path

import pytest

from scoring import cli
from scoring.runtime.system import PYTHON, why_it_cannot_be_installed


@pytest.fixture
def pretend(monkeypatch):
    def be(system="Linux", machine="x86_64", libc="glibc", python=(3, 14)):
        monkeypatch.setattr(sys, "platform", {"Windows": "win32"}.get(system, system.lower()))
        monkeypatch.setattr(sys, "version_info", python)
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))

    return be


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        ({}, ""),
        ({"machine": "aarch64"}, ""),
        ({"system": "Darwin", "machine": "arm64", "libc": ""}, ""),
        ({"system": "Darwin", "libc": ""}, "this is Darwin on x86_64"),
        ({"libc": "musl"}, "this is Linux without glibc"),
        ({"system": "Windows"}, "wsl --install"),
        ({"python": (3, 13)}, "Python 3.14, not 3.13"),
        ({"python": (3, 15)}, "Python 3.14, not 3.15"),
    ],
)
def test_an_unsupported_system_gets_one_line(pretend, monkeypatch, system, reason):
    pretend(**system)
    line = why_it_cannot_be_installed()
    monkeypatch.undo()
    assert reason in line
    assert len(line.splitlines()) == bool(reason)


@pytest.mark.parametrize(
    ("file", "wording"),
    [(".python-version", "{}\n"), ("pyproject.toml", 'requires-python = ">={}"'), ("deploy/Dockerfile", "python:{}-")],
)
def test_every_file_asks_for_the_same_python(file, wording):
    assert wording.format(".".join(map(str, PYTHON))) in (Path(__file__).parents[2] / file).read_text()


def test_the_command_stops_on_windows_before_it_imports_anything(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="WSL"):
        cli.main()
