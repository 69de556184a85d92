import os
import shutil
from tempfile import mkdtemp
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser
from django.db import connections
from django.utils.module_loading import import_string
from gunicorn.app.base import BaseApplication

from scoring.management.arguments import add_address, host_and_port
from scoring.runtime.health import preflight


class Server(BaseApplication):
    def __init__(self, **options: Any) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return import_string(settings.WSGI_APPLICATION)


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
            Server(
                bind=host_and_port(host, port),
                workers=settings.WEB_WORKERS,
                worker_class="gthread",
                threads=settings.WEB_THREADS,
                preload_app=True,
                keepalive=75,
                graceful_timeout=5,
                limit_request_line=8190,
                control_socket_disable=True,
                logconfig_dict=settings.LOGGING,
            ).run()
        finally:
            if os.getpid() == owner:  # the forked workers leave through here too
                shutil.rmtree(folder)
