"""The `prosodist` command. Django is set up only for the commands that need it."""

import os
import sys
from importlib import import_module

from scoring.runtime.system import why_it_cannot_run

USAGE = """\
usage: prosodist COMMAND [--help] ...

Scores the delivery of spoken English: fluency, intonation, rhythm and pronunciation.

With no server or set-up:
  score            score files or folders
  analyse          questions, intonation coding and other speaker-state analyses
  fit_detectors    fit stress and tone detectors to ToBI TextGrids
  train_classifier fit a speaker-state classifier to labelled clips

Running the service:
  serve            migrate, then run web, worker and scheduler together
  web              run the web server alone
  worker           run a worker, which analyses recordings
  scheduler        run the scheduler, which sends webhooks and does the periodic jobs
  migrate          bring the database up to date
  check            check the settings (--deploy: for production)
  backup           copy the database and audio to a folder
  restore          fill an empty installation from a backup

Managing it:
  create_platform  add a platform and print its API key
  keys             list, add, rotate or revoke a platform's API keys
  classifiers      list, install or remove a platform's speaker-state classifiers
  createsuperuser  add a console administrator
  import_ratings   import ratings from a CSV or .xlsx file
  models           list, add, compare, activate or roll back a platform's models
  train            fit a model to ratings
  evaluate         report a model's agreement with raters
  rescore          bring stored scores up to date

Settings are PROSODIST_* environment variables. `prosodist help` lists Django's commands too.
"""
STANDALONE = {"score", "analyse", "fit_detectors", "train_classifier", "train", "evaluate"}


def main() -> None:
    if reason := why_it_cannot_run():
        sys.exit(reason)
    name = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if name in ("--help", "-h"):
        print(USAGE, end="")
    elif name == "--version":
        from importlib.metadata import version

        print(version("prosodist"))
    elif name in STANDALONE:
        command = import_module(f"scoring.management.commands.{name}").Command()
        command.requires_system_checks = []
        command.run_from_argv(sys.argv)
    else:
        run_with_django()


def run_with_django() -> None:
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    from scoring.runtime.database import explain_unusable

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the service's own arithmetic is small, and its cores are busy
    os.environ["DJANGO_SETTINGS_MODULE"] = "scoring.settings"
    try:
        settings.INSTALLED_APPS  # noqa: B018 - Django would hide a bad setting behind "Unknown command"
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    try:
        execute_from_command_line()
    except OperationalError as error:  # Django's own checks open the database before any command does.
        sys.exit(explain_unusable(error))
