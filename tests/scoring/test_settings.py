import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command, get_commands

from scoring import cli
from scoring.runtime import environment
from tests.stack import MANAGE, Stack, free_port

HEAVY = {"av", "onnxruntime", "parselmouth", "scipy", "sklearn", "torch"}


def imported_by(stack, *arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], env=stack.environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return set(re.findall(r"\| +([\w.]+)$", run.stderr, re.MULTILINE))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@127.0.0.1/db"),
        ("BROKER_URL", "hunter2"),
        ("WORKERS", "0"),
        ("BEHIND_TLS_PROXY", "perhaps"),
        ("WEBHOOK_ALLOWED_NETWORKS", "intranet"),
        ("DATA_DIR", f"{__file__}/data"),
        ("SECRET_KEY", "hunter2"),
        ("DATABASE_URL", f"postgres://user:hunter2@127.0.0.1:{free_port()}/db"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_setting_is_named_without_a_traceback(tmp_path, name, value):
    run = Stack(tmp_path, **{name: value}).run("scheduler")
    assert (run.returncode, f"PROSODIST_{name}" in run.stderr) == (1, True)
    assert not re.search("Traceback|hunter2", run.stderr)


@pytest.mark.parametrize("command", ["check", "migrate"])
def test_a_database_that_cannot_be_opened_is_named_without_a_traceback(tmp_path, command):
    (tmp_path / "blocked/prosodist.sqlite3").mkdir(parents=True)
    run = Stack(tmp_path, DATA_DIR=str(tmp_path / "blocked"), DATABASE_URL="", BROKER_URL="").run(command)
    assert (run.returncode, "Check PROSODIST_DATA_DIR" in run.stderr, "Traceback" in run.stderr) == (1, True, False)


def test_a_misspelt_variable_is_noticed(db, monkeypatch, capsys):
    monkeypatch.setenv("PROSODIST_DATABSE_URL", "x")
    call_command("check")
    assert "Did you mean PROSODIST_DATABASE_URL?" in capsys.readouterr().err


def test_the_deployment_check_is_clean_behind_a_proxy(tmp_path):
    stack = Stack(tmp_path, BEHIND_TLS_PROXY="true", ALLOWED_HOSTS="scores.example")
    run = stack.run("check", "--deploy", "--fail-level=WARNING")
    assert run.returncode == 0, run.stderr
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "data", *(tmp_path / "data").iterdir())} == {0}


def test_the_docs_list_every_setting():
    page = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    assert set(re.findall(r"PROSODIST_\w+", page)) == environment.KNOWN


def test_the_help_lists_every_command():
    ours = {name for name, app in get_commands().items() if app.startswith("scoring")}
    assert ours <= set(re.findall(r"^  (\w+)", cli.USAGE, re.MULTILINE)) <= set(get_commands())


def test_help_loads_no_django_and_score_no_settings(tmp_path):
    stack = Stack(tmp_path)
    assert not imported_by(stack, MANAGE[1], "--help") & {"django", "numpy"}
    assert not imported_by(stack, MANAGE[1], "score", "--help") & {*HEAVY, "scoring.runtime.environment"}
    assert not (tmp_path / "data").exists()


def test_the_web_process_loads_nothing_heavy(tmp_path):
    modules = imported_by(Stack(tmp_path), "-c", "import api.wsgi")
    assert "api.views.responses" in modules
    assert not modules & HEAVY


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
