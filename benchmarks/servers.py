"""PostgreSQL and Redis of our own, on loopback, to stop and kill at will."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import psutil
import psycopg
import redis

from tests.stack import eventually, free_port


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def signal_all(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_families(*parents: subprocess.Popen) -> None:
    """SIGKILL, as if at one instant: all are frozen first, so that none can react to another's death."""
    running = [parent for parent in parents if parent.poll() is None]
    signal_all([psutil.Process(parent.pid) for parent in running], signal.SIGSTOP)
    members = [member for parent in running for member in family(parent.pid)]
    signal_all(members, signal.SIGSTOP)
    signal_all(members, signal.SIGKILL)
    for parent in running:
        parent.wait()
    eventually(lambda: all(map(has_ended, members)))


class Server:
    """Runs while it is used as a context manager. It keeps its port across restarts."""

    process: subprocess.Popen

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.run_as: dict[str, Any] = {}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def command(self) -> list[str]:
        raise NotImplementedError

    def answers(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "log.txt"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd="/", process_group=0, **self.run_as
            )
        eventually(lambda: self.process.poll() is not None or self.answers())
        if self.process.poll() is not None:
            raise RuntimeError(log.read_text())

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)  # to both servers: disconnect the clients, and shut down cleanly
        self.process.wait()


class Redis(Server):
    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self) -> list[str]:
        return [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--dir",
            str(self.folder),
        ]

    def client(self) -> redis.Redis:
        return redis.Redis("127.0.0.1", self.port, retry=None)

    def answers(self) -> bool:
        try:
            return bool(self.client().ping())
        except redis.ConnectionError:
            return False


def find_initdb() -> str:
    """Debian keeps the server's programs off PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian])) or "initdb"


class Postgres(Server):
    """With its default settings, so commits are durable. A folder that holds a cluster already is reused."""

    def __init__(self, folder: Path, **settings: object) -> None:
        super().__init__(folder)
        self.settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "port": self.port} | settings
        initdb = find_initdb()
        self.programs, self.data, password = Path(initdb).resolve().parent, folder / "data", folder / "password"
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            nobody = pwd.getpwnam("nobody")
            self.run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        if not self.data.exists():
            password.write_text(secrets.token_hex(16))
            password.chmod(0o644)
            options = ["--no-sync", "--auth=scram-sha-256", "--encoding=UTF8", "--username=postgres"]
            command = [initdb, *options, f"--pwfile={password}", str(self.data)]
            subprocess.run(command, cwd="/", stdout=subprocess.DEVNULL, check=True, **self.run_as)
        self.password = password.read_text()

    def command(self) -> list[str]:
        options = (f"--{name}={value}" for name, value in self.settings.items())
        return [str(self.programs / "postgres"), "-D", str(self.data), *options]

    def url(self, database: str = "postgres") -> str:
        return f"postgres://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self) -> bool:
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self) -> str:
        name = f"prosodist_{uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
