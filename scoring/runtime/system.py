"""The systems that Prosodist runs on. `make` runs this file alone, on any Python 3, before it installs anything."""

import platform
import sys

PYTHON = (3, 14)
"""The same as `.python-version`. ONNX Runtime and Parselmouth have no wheels for a later one."""
SUPPORTED = (
    "Prosodist runs on Linux with glibc (x86-64 or ARM), on macOS with Apple silicon, and on Windows through WSL"
)


def why_it_cannot_run() -> str:
    """Empty unless this system lacks what the code itself needs."""
    if sys.platform.startswith(("win", "cygwin", "msys")):
        return f"{SUPPORTED}: run `wsl --install`, and install it there."
    return _wrong_python() if sys.version_info[:2] < PYTHON else ""


def why_it_cannot_be_installed() -> str:
    """Empty unless it cannot run, or ONNX Runtime has no wheel for this system."""
    system, machine = platform.system(), platform.machine()
    if system == "Linux" and platform.libc_ver()[0] != "glibc":
        system = "Linux without glibc"
    if reason := why_it_cannot_run():
        return reason
    if (system, machine) not in (("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")):
        return f"{SUPPORTED}, but this is {system} on {machine}: use deploy/Dockerfile if Docker runs here."
    return _wrong_python() if sys.version_info[:2] > PYTHON else ""


def _wrong_python() -> str:
    needed, this = (".".join(map(str, one)) for one in (PYTHON, sys.version_info[:2]))
    return f"Prosodist needs Python {needed}, not {this}: install it, and delete any .venv that another version made."


if __name__ == "__main__":
    sys.exit(why_it_cannot_be_installed() or 0)
