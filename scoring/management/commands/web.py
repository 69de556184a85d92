import os
import shutil
from tempfile import mkdtemp
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.db import connections

from scoring.management.arguments import add_address, host_and_port
from scoring.management.preflight import preflight
from scoring.runtime.web_server import WebServer


class Command(BaseCommand):
    help = "Run the web server: the API and the console."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_address(parser)

    def handle(self, *, host: str, port: int, **_: Any) -> None:
        # The web processes add up their metrics through this folder. It must be set before the checks import them.
        folder, owner = mkdtemp(prefix="prosodist-metrics-"), os.getpid()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            self.check()
            preflight()
            connections.close_all()
            WebServer("api.serving.application", host_and_port(host, port)).run()
        finally:
            if os.getpid() == owner:  # the forked workers leave through here too
                shutil.rmtree(folder)
