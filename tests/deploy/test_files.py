"""The files in deploy/ that cannot be run without a Docker engine or a booted systemd."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.deployments import DEPLOY, DOT_ENV, compose_services, read_compose


def test_compose_publishes_only_the_proxy_and_mounts_files_that_exist(program, tmp_path):
    services = compose_services(program("docker-compose"), tmp_path)
    assert services.keys() == {"migrate", "web", "worker", "scheduler", "postgres", "redis", "proxy"}
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    mounted = [Path(volume["source"]) for volume in services["proxy"]["volumes"]]
    assert [path.name for path in mounted if not path.exists()] == ["certs"]
    for name in ("web", "worker", "scheduler"):
        assert ("audio", "/var/lib/prosodist") in [
            (each.get("source"), each["target"]) for each in services[name]["volumes"]
        ]


@pytest.mark.parametrize("name", DOT_ENV)
def test_compose_has_no_default_for_a_secret_or_the_host(program, tmp_path, name):
    read = read_compose(program("docker-compose"), tmp_path, DOT_ENV | {name: ""})
    assert read.returncode != 0
    assert f"{name} is missing a value: set it in .env" in read.stderr


def test_the_image_is_not_root_and_copies_only_what_the_builder_is_sent():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.findall(r"^USER (\d+)", dockerfile.rpartition("\nFROM ")[2], re.MULTILINE) == ["10001"]
    copied = {name for line in re.findall(r"^COPY (\w.*) \S+$", dockerfile, re.MULTILINE) for name in line.split()}
    sent = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert copied == set(sent)
    assert [name for name in copied if not (DEPLOY.parent / name).exists()] == []


def test_systemd_finds_nothing_wrong_with_the_units(program, tmp_path):
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    template = units / "prosodist@.service"  # systemd checks that the program is there
    template.write_text(template.read_text().replace("/opt/prosodist/bin/prosodist", sys.executable))
    names = ["prosodist.target", *(f"prosodist@{name}.service" for name in ("web", "worker", "scheduler"))]
    command = [program("systemd-analyze"), "verify", "--recursive-errors=no", *(str(units / name) for name in names)]
    verified = subprocess.run(command, capture_output=True, text=True)
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
