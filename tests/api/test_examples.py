"""The examples in the docs, run against real processes."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from tests.factories import make_response
from tests.stack import Stack, eventually, free_port

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = DOCS / "examples"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def service(tmp_path_factory, sample_path):
    with Stack(tmp_path_factory.mktemp("examples")) as stack:
        stack.session = stack.client()
        stack.serve()
        shutil.copy(sample_path, stack.folder / "answer.opus")
        stack.options = {"cwd": stack.folder, "env": os.environ | {"URL": stack.url, "KEY": stack.session.key}}
        yield stack


def test_curl(service, program):
    program("curl")
    output = subprocess.check_output(["sh", "-e", "-c", *blocks("integration.md", "sh")], **service.options)
    result, test_taker = map(json.loads, output.splitlines())
    assert result["status"] == "scored"
    assert test_taker["scores"] == result["scores"]


def test_python(service):
    output = subprocess.check_output([sys.executable, EXAMPLES / "upload.py"], **service.options)
    assert 0 <= ast.literal_eval(output.decode())["delivery"] <= 10


def test_the_browser_records_and_never_sees_the_key(service, browser):
    shutil.copy(EXAMPLES / "record.html", service.folder)
    port = free_port()
    options = service.options | {"env": service.options["env"] | {"PORT": str(port)}}

    def is_up():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/").ok

    with subprocess.Popen([sys.executable, EXAMPLES / "relay.py"], **options) as relay:
        try:
            eventually(is_up)
            page, answers = browser.new_page(), []
            page.on("response", lambda answer: answers.append(answer))
            page.goto(f"http://127.0.0.1:{port}/")
            page.get_by_role("button", name="Record").click()
            page.get_by_role("button", name="Stop").wait_for()
            page.wait_for_timeout(2000)
            page.get_by_role("button", name="Stop").click()
            page.get_by_text("No score: ").wait_for(timeout=90_000)  # the fake microphone only beeps
        finally:
            relay.kill()
    seen = str([(answer.request.all_headers(), answer.all_headers(), answer.text()) for answer in answers])
    assert "MediaRecorder" in seen
    assert service.session.key not in seen
    (result,) = service.session.get(f"{service.url}/api/v1/responses/?test_taker=cleo").json()["results"]
    assert result["duration"] > 0, "the browser's WebM was decoded"


def test_an_upload_with_no_length_is_read(service, sample_path):
    fields = {"files": {"audio": sample_path.read_bytes()}, "data": {"test_taker": "dee"}}
    whole = requests.Request("POST", f"{service.url}/api/v1/responses/", **fields).prepare()
    headers = {"Content-Type": whole.headers["Content-Type"]}
    answer = service.session.post(whole.url, data=iter([whole.body[:999], whole.body[999:]]), headers=headers)
    assert (answer.request.headers["Transfer-Encoding"], answer.status_code) == ("chunked", 202)
    assert service.session.get(f"{whole.url}{answer.json()['id']}/audio/").content == sample_path.read_bytes()


def test_the_receiving_server(platform, hook, drain):
    response = make_response(platform, 6.0)
    drain()
    ((headers, body),) = hook.messages
    port = free_port()
    settings = os.environ | {"SECRET": hook.endpoint.secret, "PORT": str(port)}

    def is_accepted():
        with suppress(requests.ConnectionError):
            return requests.post(f"http://127.0.0.1:{port}/", body, headers=headers).status_code == 204

    with subprocess.Popen([sys.executable, EXAMPLES / "receiver.py"], env=settings, stdout=subprocess.PIPE) as server:
        try:
            eventually(is_accepted)
            assert server.stdout.readline().decode().startswith(f"response.scored {response.pk} ")
        finally:
            server.kill()


def test_the_webhook_receiver(platform, hook, drain):
    response = make_response(platform, 6.0)
    drain()
    example = {}
    exec(*blocks("integration.md", "python"), example)
    ((headers, body),) = hook.messages
    assert example["receive"](hook.endpoint.secret, body, headers) == (str(response.pk), response.current_score.values)
