"""The hardware and versions that a run's figures belong to."""

import platform
import re
import sqlite3
import subprocess
from contextlib import suppress
from importlib.metadata import distributions, version
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from benchmarks.servers import find_initdb
from prosody_core.batch import usable_cores

PACKAGES = ("onnxruntime", "praat-parselmouth", "Django", "celery", "gunicorn")
PEER_PACKAGES = ("faster-whisper", "ctranslate2")
PEER_ENVIRONMENT = user_cache_path("prosodist") / "benchmark-peer"


def describe_machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = {"Python": platform.python_version(), "SQLite": sqlite3.sqlite_version}
    for name, program in (("PostgreSQL", find_initdb()), ("Redis", "redis-server")):
        with suppress(FileNotFoundError):
            versions[name] = re.search(r"\d+(\.\d+)+", subprocess.check_output([program, "--version"], text=True))[0]
    versions |= {name: version(name) for name in PACKAGES}
    peers = distributions(path=list(map(str, PEER_ENVIRONMENT.glob("lib/*/site-packages"))))
    versions |= {each.name: each.version for each in peers if each.name in PEER_PACKAGES}
    return (
        f"{usable_cores()} cores of {named[1] if named else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.freedesktop_os_release()['PRETTY_NAME']}. "
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}."
    )
