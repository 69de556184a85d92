"""The service as real processes, on SQLite or, if the suite is on them, on PostgreSQL and Redis."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
import requests

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=120):
    """The first true value of `condition()`. The limit is long, for slow machines."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


class Stack:
    """Use it as a context manager. `settings` are PROSODIST_* variables without the prefix."""

    def __init__(self, folder, **settings):
        self.folder, self.port, self.processes = Path(folder), free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "log.txt"
        self.manage = MANAGE
        self.server_url = os.environ.get("PROSODIST_TEST_DATABASE_URL")
        self.database = f"prosodist_{uuid4().hex}"
        defaults = {"DATA_DIR": self.folder / "data", "WORKERS": 1}
        if self.server_url:
            defaults["DATABASE_URL"] = urlsplit(self.server_url)._replace(path=f"/{self.database}").geturl()
        self.environment = os.environ | {
            f"PROSODIST_{name}": str(value) for name, value in (defaults | settings).items()
        }
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)

    def __enter__(self):
        self._administer(f"CREATE DATABASE {self.database}")
        return self

    def __exit__(self, *_):
        self.kill()
        self._administer(f"DROP DATABASE {self.database} WITH (FORCE)")
        print(self.output())  # shown if the test fails

    def _administer(self, statement):
        if self.server_url:
            with psycopg.connect(self.server_url, autocommit=True) as connection:
                connection.execute(statement)

    def run(self, *arguments):
        return subprocess.run(
            [*self.manage, *arguments], env=self.environment, capture_output=True, text=True, timeout=300
        )

    def start(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.manage, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.processes.append(process)
        return process

    def serve(self, command="serve"):
        """Start `serve` or `web`, and wait until it answers."""
        process = self.start(command, f"--port={self.port}")

        def is_up():
            assert process.poll() is None, self.output()
            with suppress(requests.ConnectionError):
                return requests.get(f"{self.url}/healthz").ok

        eventually(is_up, 900)  # the first start downloads the speech model
        return process

    def kill(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.processes.clear()

    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def client(self, platform="Acme"):
        """A session with a new platform's key, which is also its `key`."""
        created = self.run("create_platform", platform)
        assert created.returncode == 0, created.stderr
        session = requests.Session()
        session.key = created.stdout.split()[-1]
        session.headers["Authorization"] = f"Bearer {session.key}"
        return session


@contextmanager
def receiver():
    """A webhook receiver on loopback. Set its `status` and `headers`; read its `url`, `messages` and `events()`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.messages.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
            server.paths.append(self.path)
            self.send_response(server.status)
            for header in server.headers.items():
                self.send_header(*header)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.headers, server.messages, server.paths = 204, {}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        server.events = lambda: [json.loads(body) for _, body in server.messages]
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
