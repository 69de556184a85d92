"""The installations that the drill is run on."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from benchmarks.drill.ledger import Ledger
from benchmarks.service import Service, scratch_folder, servers
from tests.stack import eventually, receiver

SMALL_DISK_BYTES = 128 << 20


@dataclass(frozen=True)
class Held:
    """A job that is stopped half way."""

    response_id: str
    analysis: psutil.Process


class Site:
    """A running service with one platform. `settings` are PROSODIST_* variables without the prefix."""

    def __init__(self, **settings: object) -> None:
        self.settings = {"WORKERS": 2, "WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1"} | settings
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        with self.resources:
            self.folder = self.resources.enter_context(scratch_folder())
            self.gate, hook = self.folder / "gate", self.resources.enter_context(receiver())
            self.service = self.resources.enter_context(self.install())
            here = Path(__file__).resolve().parent
            paths = [here / "saboteur", here.parents[1], os.environ.get("PYTHONPATH")]
            self.service.environment |= {
                "PYTHONPATH": os.pathsep.join(str(path) for path in paths if path),
                "DRILL_GATE": str(self.gate),
            }
            client = self.service.new_platform()
            self.start()
            self.ledger = Ledger(client, hook)
            self.resources = self.resources.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self.resources.__exit__(*error)

    def install(self) -> Service:
        return Service(self.folder, **self.settings)

    def start(self) -> None:
        self.service.serve()

    @contextmanager
    def job_in_progress(self) -> Iterator[Held]:
        """A new response, whose analysis has begun and goes no further until the block ends."""
        reached = self.gate.with_suffix(".reached")
        reached.unlink(missing_ok=True)
        self.gate.touch()
        try:
            response_id = self.ledger.send("wait")
            pid = eventually(lambda: reached.exists() and reached.read_text())
            yield Held(response_id, psutil.Process(int(pid)))
        finally:
            self.gate.unlink()


class Cluster(Site):
    """PostgreSQL, Redis, and each of the service's commands on its own."""

    def install(self) -> Service:
        self.postgres, self.redis = self.resources.enter_context(servers(self.folder))
        return Service(self.folder, DATABASE_URL=self.postgres.url(), BROKER_URL=self.redis.url, **self.settings)

    def start(self) -> None:
        self.start_worker()
        self.service.start("scheduler")
        self.service.serve("web")

    def start_worker(self) -> None:
        self.worker = self.service.start("worker")


class SmallDisk(Site):
    """The embedded default, with its data on a small file system that no other process has."""

    def install(self) -> Service:
        service = Service(self.folder, **self.settings)
        service.data.mkdir()
        mount = f'mount -t tmpfs -o size={SMALL_DISK_BYTES} drill "$0" && echo mounted && read _'
        holder = self.resources.enter_context(
            subprocess.Popen(
                ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, service.data],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        if not holder.stdout.readline():
            raise RuntimeError("The full-disk drill needs Linux with user namespaces allowed.")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        service.manage = [*enter, *service.manage]
        self.disk = Path(f"/proc/{holder.pid}/root{service.data}")
        return service

    @contextmanager
    def full(self, *, spare: int) -> Iterator[None]:
        """Leave only `spare` bytes free."""
        space, ballast = os.statvfs(self.disk), self.disk / "ballast"
        if space.f_blocks * space.f_frsize != SMALL_DISK_BYTES:
            raise RuntimeError("This is not the drill's own file system.")
        try:
            with ballast.open("wb", buffering=0) as file:
                file.truncate(max(file.write(bytes(SMALL_DISK_BYTES)) - spare, 0))
            yield
        finally:
            ballast.unlink()
