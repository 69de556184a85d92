"""PostgreSQL behind PgBouncer, and Redis behind TLS, as hosted services provide them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psycopg
import pytest

from benchmarks.clips import SAMPLE
from benchmarks.servers import Redis, Server
from benchmarks.service import Service
from tests.stack import free_port


class PgBouncer(Server):
    def __init__(self, folder, program, postgres, mode):
        super().__init__(folder)
        self.program, self.postgres, self.run_as = program, postgres, postgres.run_as
        folder.chmod(0o755)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres password={postgres.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = {mode}\ndefault_pool_size = 6\nserver_round_robin = 1\n"
        )

    def command(self):
        return [self.program, str(self.folder / "pgbouncer.ini")]

    def in_front_of(self, url):
        return urlsplit(url)._replace(netloc=f"postgres@127.0.0.1:{self.port}").geturl()

    def answers(self):
        try:
            psycopg.connect(self.in_front_of(self.postgres.url())).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        self.process.kill()
        self.process.wait()


def test_the_service_runs_behind_pgbouncer_in_transaction_mode(folder, postgres, program, tmp_path):
    pooler = PgBouncer(folder / "transactions", program("pgbouncer"), postgres, "transaction")
    with pooler, Service(folder, WORKERS=1, DATABASE_URL=pooler.in_front_of(postgres.new_database())) as service:
        with ThreadPoolExecutor(2) as pool:  # Both find the database empty.
            client, _ = pool.map(service.new_platform, ("Acme", "Other"))
        service.serve()
        assert client.result(client.submit(SAMPLE.read_bytes()))["status"] == "scored"
        assert "Compared 1 of 1" in service.manage_or_fail("models", "Acme", "compare", "default", "--all")
        assert "name PostgreSQL itself" in service.run("backup", str(tmp_path)).stderr


def test_a_backup_can_be_made_through_pgbouncer_in_session_mode(folder, postgres, program, tmp_path):
    with PgBouncer(folder / "sessions", program("pgbouncer"), postgres, "session") as pooler:
        service = Service(folder, DATABASE_URL=pooler.in_front_of(postgres.new_database()))
        service.new_platform()
        assert "Backed up" in service.manage_or_fail("backup", str(tmp_path))


class RedisWithTls(Redis):
    """Its certificate is self-signed, and names 127.0.0.1 alone."""

    def __init__(self, folder, openssl):
        super().__init__(folder)
        self.tls_port, self.certificate, self.key = free_port(), folder / "certificate.pem", folder / "key.pem"
        request = [openssl, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=redis", "-days", "2"]
        request += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", self.certificate, "-keyout", self.key]
        subprocess.run(request, check=True, capture_output=True)

    def command(self):
        files = ["--tls-cert-file", str(self.certificate), "--tls-key-file", str(self.key)]
        return [*super().command(), "--tls-port", str(self.tls_port), "--tls-auth-clients", "no", *files]


@pytest.fixture(scope="module")
def redis(folder, program):
    program("redis-server")
    with RedisWithTls(folder / "redis-tls", program("openssl")) as server:
        yield server


@pytest.mark.parametrize(
    ("address", "is_trusted"),
    [
        ("127.0.0.1:{port}/0", False),
        ("localhost:{port}/0?ssl_ca_certs={certificate}", False),
        ("127.0.0.1:{port}/0?ssl_ca_certs={certificate}", True),
        ("127.0.0.1:{port}/0?ssl_cert_reqs=CERT_NONE", True),
    ],
    ids=["unknown issuer", "another name", "trusted", "checks switched off"],
)
def test_rediss_sends_nothing_to_a_server_that_it_cannot_verify(folder, redis, address, is_trusted):
    url = "rediss://" + address.format(port=redis.tls_port, certificate=redis.certificate)
    redis.client().flushall()
    script = "from scoring.runtime import broker, health; broker.wake_worker(); print(health.broker_is_up())"
    printed = Service(folder, BROKER_URL=url).manage_or_fail("shell", "--no-imports", "-c", script)
    assert (printed.strip(), redis.client().llen("analysis")) == (str(is_trusted), is_trusted)
