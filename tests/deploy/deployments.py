"""What the files in deploy/ say to run, read by their own tools where there are any."""

import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy"
HOST, SECRET_KEY = "scores.example.com", "0123456789abcdef" * 4
DOT_ENV = {"PROSODIST_ALLOWED_HOSTS": HOST, "PROSODIST_SECRET_KEY": SECRET_KEY, "POSTGRES_PASSWORD": "password"}


@dataclass(frozen=True)
class Deployment:
    commands: list[list[str]]
    """The arguments of `prosodist`, for each process that stays running."""
    settings: dict[str, str]
    """Without the prefix."""
    upstream: str


def read_compose(compose, folder, variables=DOT_ENV):
    copy = shutil.copytree(
        DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns(".env", "certs"), dirs_exist_ok=True
    )
    (copy / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [compose, "config", "--format=json"]
    return subprocess.run(command, cwd=copy, env={"HOME": str(folder)}, capture_output=True, text=True)


def compose_services(compose, folder):
    read = read_compose(compose, folder)
    assert (read.returncode, read.stderr) == (0, "")
    return json.loads(read.stdout)["services"]


def _settings(variables):
    return {name.removeprefix("PROSODIST_"): value for name, value in variables if name.startswith("PROSODIST_")}


def by_compose(compose, folder):
    services = compose_services(compose, folder)
    ours = [services[name] for name in ("web", "worker", "scheduler")]
    assert all(service["environment"] == services["migrate"]["environment"] for service in ours)
    return Deployment([service["command"] for service in ours], _settings(ours[0]["environment"].items()), "compose")


def _assignments(name):
    lines = (DEPLOY / "systemd" / name).read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))


def by_systemd():
    instances = [
        unit.split("@")[1].removesuffix(".service") for unit in _assignments("prosodist.target")["Wants"].split()
    ]
    start = _assignments("prosodist@.service")["ExecStart"]
    commands = [shlex.split(start.replace("%i", instance))[1:] for instance in instances]
    return Deployment(commands, _settings(_assignments("prosodist.env").items()) | {"SECRET_KEY": SECRET_KEY}, "local")
