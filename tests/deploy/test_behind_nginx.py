"""Each deployment's own commands, settings and nginx site, on real servers. Only addresses and paths are changed."""

import re
import socket
import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest
import requests

from benchmarks.clips import SAMPLE, joined_wav, with_note
from benchmarks.servers import Server
from benchmarks.service import Client, Service, log_in
from prosody_core.audio.formats import MAX_BYTES
from tests.deploy.deployments import DEPLOY, HOST, by_compose, by_systemd
from tests.stack import eventually, free_port

TEST_TAKER = "ana maría/../x@example.com"


class Nginx(Server):
    def __init__(self, folder, program, upstream, web_port):
        super().__init__(folder)
        folder.chmod(0o711)  # for its unprivileged workers
        self.program, self.plain_port = program("nginx"), free_port()
        self.url, self.certificate = f"https://127.0.0.1:{self.port}", str(folder / "fullchain.pem")
        request = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={HOST}"]
        request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "privkey.pem", "-out", "fullchain.pem"]
        subprocess.run(request, cwd=folder, capture_output=True, check=True)

        site = "".join((DEPLOY / "nginx" / name).read_text() for name in (f"upstream-{upstream}.conf", "site.conf"))
        for pattern, replacement in {
            r" *listen \[::\].*\n": "",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            r"(web|127\.0\.0\.1):8000\b": f"127.0.0.1:{web_port}",
            "/etc/prosodist/certs|/var/log/nginx": str(folder),
        }.items():
            site = re.sub(pattern, replacement, site)
        temporary = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(f"daemon off; pid pid; events {{}} http {{ {temporary}\n{site} }}")

    def command(self):
        return [self.program, "-p", str(self.folder), "-c", "nginx.conf", "-e", "error.log"]

    def answers(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def logs(self):
        return "".join((self.folder / name).read_text() for name in ("access.log", "error.log", "log.txt"))


class Deployed:
    def __init__(self, service, nginx):
        self.service, self.nginx = service, nginx
        self.client = Client(nginx.url, service.new_platform().key, verify=nginx.certificate)

    def get(self, path, **options):
        return requests.get(f"{self.nginx.url}{path}", verify=self.nginx.certificate, **options)


@pytest.fixture(scope="module", params=["compose", "systemd"])
def deployed(request, folder, new_stack, program):
    deployment = by_compose(program("docker-compose"), folder) if request.param == "compose" else by_systemd()
    with (
        Service(folder, **deployment.settings | new_stack(), WORKERS=1) as service,
        Nginx(service.folder.parent / f"nginx-{request.param}", program, deployment.upstream, service.port) as nginx,
    ):
        service.manage_or_fail("migrate")
        loopback = ["--host=127.0.0.1", f"--port={service.port}"]
        for command in deployment.commands:
            service.start(*command, *(loopback if command[0] == "web" else ()))
        running = Deployed(service, nginx)
        eventually(lambda: running.get("/readyz?strict").ok)
        yield running


def assert_problem(answer, status, code):
    assert (answer.status_code, answer.headers["Content-Type"]) == (status, "application/problem+json")
    assert (answer.json()["status"], answer.json()["code"]) == (status, code)


def test_the_deployment_check_is_clean(deployed):
    checked = deployed.service.manage_or_fail("check", "--deploy", "--fail-level=DEBUG")
    assert checked == "System check identified no issues (0 silenced).\n"


def test_a_recording_is_scored_over_tls_and_no_log_names_the_test_taker(deployed):
    client = deployed.client
    result = client.result(client.submit(SAMPLE.read_bytes(), test_taker=TEST_TAKER))
    assert result["status"] == "scored"
    answer = client.get(f"test-takers/{quote(TEST_TAKER, safe='')}/")
    assert (answer.json()["id"], answer.json()["scores"]) == (TEST_TAKER, result["scores"])
    assert "max-age=31536000" in answer.headers["Strict-Transport-Security"]

    client.submit(joined_wav([SAMPLE], 1), test_taker=TEST_TAKER)
    following = client.get("responses/", params={"test_taker": TEST_TAKER, "limit": 1}).json()["next"]
    assert following.startswith(deployed.nginx.url)
    assert client.get(following).json()["results"][0]["id"] == result["id"]
    for log in (deployed.nginx.logs(), deployed.service.output()):
        assert answer.headers["X-Request-ID"] in log
        assert "example.com" not in log


def test_the_console_works_and_the_rest_is_closed(deployed):
    with log_in(deployed.service, deployed.nginx.url, verify=deployed.nginx.certificate) as session:
        page = session.get(f"{deployed.nginx.url}/admin/", verify=deployed.nginx.certificate)
        assert "/admin/platforms/" in page.url
        assert all(cookie.secure for cookie in session.cookies)
    assert (
        deployed.get(re.search(r'href="(/static/[^"]+\.css)"', page.text)[1])
        .headers["Content-Type"]
        .startswith("text/css")
    )
    assert deployed.get("/api/docs/", headers={"Host": HOST}).ok
    assert_problem(deployed.get("/api/docs/", headers={"Host": "other.example"}), 400, "unknown_host")
    assert_problem(deployed.get("/metrics"), 403, "forbidden")
    plain = requests.get(f"http://127.0.0.1:{deployed.nginx.plain_port}/admin/", allow_redirects=False)
    assert (plain.status_code, plain.headers["Location"]) == (308, "https://127.0.0.1/admin/")


def test_the_largest_upload_passes_and_what_nginx_refuses_is_a_problem_document(deployed):
    clip = joined_wav([SAMPLE], 1)
    largest = with_note(clip, bytes(MAX_BYTES - len(clip) - 8))
    assert len(largest) == MAX_BYTES
    assert deployed.client.get(f"responses/{deployed.client.submit(largest)}/audio/").content == largest
    assert_problem(deployed.client.upload(largest + bytes(2 << 20)), 413, "file_too_large")
    assert_problem(deployed.get("/api/v1/responses/?item=" + "x" * 9000), 400, "malformed_request")


def test_sigterm_stops_each_process_cleanly_and_nginx_then_says_to_retry(deployed):
    for process in deployed.service.processes:
        process.terminate()
    assert [process.wait(120) for process in deployed.service.processes] == [0, 0, 0]
    answer = deployed.client.request("DELETE", f"test-takers/{quote(TEST_TAKER, safe='')}/")
    assert_problem(answer, 503, "service_unavailable")
    assert answer.headers["Retry-After"] == "5"
    assert_problem(deployed.client.upload(SAMPLE.read_bytes()), 503, "service_unavailable")
    eventually(lambda: answer.json()["request_id"] in deployed.nginx.logs())
    assert "example.com" not in deployed.nginx.logs()
