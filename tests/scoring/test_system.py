import platform
import sys

import pytest

from scoring import cli
from scoring.runtime.system import why_it_cannot_be_installed


@pytest.fixture
def pretend(monkeypatch):
    def be(system="Linux", machine="x86_64", libc="glibc", python=(3, 12)):
        monkeypatch.setattr(sys, "platform", {"Windows": "win32"}.get(system, system.lower()))
        monkeypatch.setattr(sys, "version_info", python)
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(platform, "libc_ver", lambda: (libc, ""))

    return be


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        ({"python": (3, 11)}, ""),
        ({"machine": "aarch64", "python": (3, 14)}, ""),
        ({"system": "Darwin", "machine": "arm64", "libc": ""}, ""),
        ({"system": "Darwin", "libc": ""}, "this is Darwin on x86_64"),
        ({"libc": "musl"}, "this is Linux without glibc"),
        ({"system": "Windows"}, "wsl --install"),
        ({"python": (3, 10)}, "3.11 to 3.14, not 3.10"),
        ({"python": (3, 15)}, "3.11 to 3.14, not 3.15"),
    ],
)
def test_an_unsupported_system_gets_one_line(pretend, monkeypatch, system, reason):
    pretend(**system)
    line = why_it_cannot_be_installed()
    monkeypatch.undo()
    assert reason in line
    assert len(line.splitlines()) == bool(reason)


def test_the_command_stops_on_windows_before_it_imports_anything(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="WSL"):
        cli.main()
