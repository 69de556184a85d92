"""Slow clients and a frozen database, against `web` with no proxy in front of it."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse

import pytest
import requests

from benchmarks.servers import family, signal_all
from benchmarks.service import Service, log_in
from tests.factories import wav_bytes
from tests.stack import eventually

THREADS = 4


@pytest.fixture(scope="module")
def service(folder, postgres):
    with Service(folder, WEB_THREADS=THREADS, DATABASE_URL=postgres.new_database()) as running:
        running.platform = running.new_platform()
        running.serve("web")
        yield running


@contextmanager
def sent(service, text):
    with socket.socket() as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        link.settimeout(60)
        link.connect(("127.0.0.1", service.port))
        link.sendall(text.encode())
        yield link


def head(service, line, *headers):
    return "\r\n".join(
        [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {service.platform.key}", *headers, "", ""]
    )


def upload_head(service, length):
    return head(service, "POST /api/v1/responses/", "Content-Type: multipart/form-data; boundary=b", length)


def problem_on(link):
    answer = HTTPResponse(link)
    answer.begin()
    return answer.status, json.loads(answer.read())["code"]


def test_stalled_clients_hold_up_nobody(service):
    client = service.platform
    audio = client.submit(wav_bytes(seconds=300))
    stalls = [
        "",
        "GET /healthz HTTP/1.1\r\nHost: loc",
        upload_head(service, "Content-Length: 100000") + "--b",
        upload_head(service, "Transfer-Encoding: chunked") + "ff\r\n--b",
        head(service, f"GET /api/v1/responses/{audio}/audio/"),  # Its answer is never read.
        head(service, "GET /healthz", "Connection: close"),  # It never closes its own side.
    ]
    with ExitStack() as links:
        for text in stalls * 40:
            links.enter_context(sent(service, text))
        # The limit is below the time after which a stalled client is dropped.
        assert requests.get(f"{service.url}/readyz", timeout=25).ok
        assert client.upload(wav_bytes()).status_code == 202
        assert len(client.get("exports/responses.jsonl").text.splitlines()) == 2


def test_a_chunked_upload_is_taken_and_a_cut_or_oversized_one_is_refused(service):
    form = requests.Request("POST", service.url, files={"audio": wav_bytes()}, data={"test_taker": "ana"}).prepare()
    headers = {"Content-Type": form.headers["Content-Type"]}
    assert service.platform.request("POST", "responses/", headers, data=iter([form.body])).status_code == 202
    with sent(service, upload_head(service, "Content-Length: 200000000")) as link:
        assert problem_on(link) == (413, "file_too_large")
    for length in ("Content-Length: 100000", "Transfer-Encoding: chunked"):
        with sent(service, upload_head(service, length) + "ff\r\n--b") as link:
            link.shutdown(socket.SHUT_WR)
            assert problem_on(link) == (400, "malformed_request")


def test_a_frozen_database_gives_503_until_it_thaws(service, postgres):
    client, console = service.platform, log_in(service, service.url)
    before = len(list(client.every("responses/")))
    processes = family(postgres.process.pid)
    signal_all(processes, signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(4 * THREADS) as pool:
            page = pool.submit(console.get, f"{service.url}/admin/", timeout=120)
            uploads = [pool.submit(client.upload, wav_bytes()) for _ in range(3 * THREADS)]
            assert requests.get(f"{service.url}/healthz", timeout=120).ok
            assert {upload.result().json()["code"] for upload in uploads} == {"database_unavailable"}
            assert page.result().status_code == 503
        assert requests.get(f"{service.url}/readyz", timeout=120).json()["database"] is False
    finally:
        signal_all(processes, signal.SIGCONT)
    eventually(lambda: client.request("GET", "responses/").ok)
    assert len(list(client.every("responses/"))) == before
