"""The service as real processes on loopback, and a platform that uses it."""

import os
import secrets
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import requests

from benchmarks.servers import Postgres, Redis, kill_families
from tests.stack import Stack, eventually

PENDING = ("queued", "processing")


def clean_up_on_sigterm() -> None:
    """The servers run in process groups of their own, so they would outlive a program that simply died."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="prosodist-") as folder:
        Path(folder).chmod(0o711)  # PostgreSQL may run as another user
        yield Path(folder)


@contextmanager
def servers(folder: Path) -> Iterator[tuple[Postgres, Redis]]:
    with Postgres(folder / "postgres") as postgres, Redis(folder / "redis") as redis:
        yield postgres, redis


def clean_environment() -> dict[str, str]:
    """Without the caller's own settings, which could name a real installation."""
    kept = "PROSODIST_SPEECH_MODEL_DIR"
    ours = ("PROSODIST_", "DJANGO_")
    return {name: value for name, value in os.environ.items() if name == kept or not name.startswith(ours)}


class Service(Stack):
    """Embedded, unless `settings` has a DATABASE_URL and a BROKER_URL."""

    def __init__(self, folder: Path, **settings: object) -> None:
        super().__init__(tempfile.mkdtemp(prefix="service-", dir=folder))
        settings = {"DATA_DIR": self.folder / "data"} | settings
        self.data = Path(settings["DATA_DIR"])
        self.environment = clean_environment() | {f"PROSODIST_{name}": str(value) for name, value in settings.items()}
        self.environment["TMPDIR"] = str(self.folder)  # what a killed process leaves goes with the folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.kill()
        if error:
            print(*[line for line in self.output().splitlines() if '"level": "info"' not in line][-40:], sep="\n")

    def kill(self) -> None:
        kill_families(*self.processes)
        self.processes.clear()

    def manage_or_fail(self, *arguments: str) -> str:
        finished = self.run(*arguments)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        return finished.stdout

    def new_platform(self, name: str = "Benchmark") -> Client:
        return Client(self.url, self.client(name).key)


class Client:
    """Each request has its own connection, so that threads can share it and the server can be killed."""

    def __init__(self, url: str, key: str, **options: Any) -> None:
        self.url, self.key, self.options = f"{url}/api/v1/", key, {"timeout": 120} | options
        self.headers = {"Authorization": f"Bearer {key}"}

    def request(self, method: str, path: str, headers: dict | None = None, **options: Any) -> requests.Response:
        url = self.url + path.removeprefix(self.url)
        return requests.request(method, url, headers=self.headers | (headers or {}), **self.options | options)

    def get(self, path: str, **options: Any) -> requests.Response:
        answer = self.request("GET", path, **options)
        answer.raise_for_status()
        return answer

    def upload(self, audio: bytes, headers: dict | None = None, **fields: str) -> requests.Response:
        return self.request("POST", "responses/", headers, files={"audio": audio}, data={"test_taker": "ana"} | fields)

    def submit(self, audio: bytes, **fields: str) -> str:
        answer = self.upload(audio, **fields)
        answer.raise_for_status()
        return answer.json()["id"]

    def result(self, response_id: str, seconds: float = 600) -> dict[str, Any]:
        def finished() -> dict[str, Any] | None:
            result = self.get(f"responses/{response_id}/", headers={"Prefer": "wait=30"}).json()
            return None if result["status"] in PENDING else result

        return eventually(finished, seconds)

    def every(self, path: str) -> Iterator[dict[str, Any]]:
        following = f"{path}?limit=500"
        while following:
            page = self.get(following).json()
            yield from page["results"]
            following = page["next"]


def log_in(service: Service, url: str, **options: Any) -> requests.Session:
    """The console session of a new superuser."""
    name, password = secrets.token_hex(4), secrets.token_hex(16)
    service.environment["DJANGO_SUPERUSER_PASSWORD"] = password
    service.manage_or_fail("createsuperuser", "--no-input", f"--username={name}", "--email=admin@example.org")
    session, page = requests.Session(), f"{url}/admin/login/"
    token = session.get(page, **options).cookies["csrftoken"]
    form = {"username": name, "password": password, "csrfmiddlewaretoken": token}
    answer = session.post(page, form, headers={"Origin": url}, allow_redirects=False, **options)
    if answer.status_code != 302:
        raise RuntimeError(f"The login got {answer.status_code}.")
    return session
