"""The hardware and versions that a run's figures belong to."""

import platform
import re
import sqlite3
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from benchmarks.servers import find_initdb
from prosody_core.batch import usable_cores

PACKAGES = ("onnxruntime", "praat-parselmouth", "Django", "celery", "gunicorn", "faster-whisper", "ctranslate2")


def describe_machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = {"Python": platform.python_version(), "SQLite": sqlite3.sqlite_version}
    for name, program in (("PostgreSQL", find_initdb()), ("Redis", "redis-server")):
        with suppress(FileNotFoundError):
            versions[name] = re.search(r"\d+(\.\d+)+", subprocess.check_output([program, "--version"], text=True))[0]
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return (
        f"{usable_cores()} cores of {named[1] if named else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.freedesktop_os_release()['PRETTY_NAME']}. "
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}."
    )
