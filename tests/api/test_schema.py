import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import close_old_connections

from api.wsgi import application
from prosody_core.errors import Notice
from prosody_core.result import Measurement
from scoring.models import WebhookDelivery
from scoring.records import history
from scoring.records.sittings import finalise
from tests.factories import make_rating, make_response, queue_response

CONFIG = """
suppress-health-check = ["all"]

# JSON Schema cannot say that a file is audio, a URL public or a rating on its scale, so valid data may be refused.
[[operations]]
include-operation-id = ["upload_response", "add_webhook", "rate_response", "edit_levels", "finalise_sitting"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "401", "404", "409", "415"]

[[operations]]
include-path-regex = "responses/.id./."
parameters = {{ id = "{response}" }}

[[operations]]
include-path-regex = "sittings/.id./."
parameters = {{ id = "{sitting}" }}

[[operations]]
include-path-regex = "webhooks/.id./."
parameters = {{ id = "{webhook}" }}
"""


@pytest.fixture
def schema(db, client):
    document = client.get("/api/schema/").json()
    for component in document["components"]["schemas"].values():
        component["additionalProperties"] = False  # so that a field missing from the schema is noticed
    closed = schemathesis.openapi.from_dict(document)
    closed.app = application
    for signal in (request_started, request_finished):  # as Django's test client does, to keep the transaction
        signal.disconnect(close_old_connections)
    yield closed
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def records(platform):
    """One of each kind, so that generated requests reach more than 404s. Nothing here sends a webhook."""
    endpoint = platform.webhooks.create(url="https://platform.example/hook")
    scored, overridden = make_response(platform, groups={"l1": "es"}), make_response(platform)
    history.override(overridden, {"delivery": 5}, author="kim", reason="Why")
    make_rating(scored)
    damaged = Notice("damaged_audio", "Damaged.")
    unscorable = make_response(platform, verdict=damaged, measurement=Measurement(refusal=damaged))
    finalised = finalise(make_response(platform, sitting="june", item="q1").sitting, {"q1": 1, "q2": 1})
    WebhookDelivery.objects.update(attempts=[{"at": "2027-01-01T00:00:00Z", "status": 500, "error": None}])
    return {
        "responses": [scored, overridden, unscorable, queue_response(platform, test_taker="ben")],
        "test-takers": ["ana", "ben"],
        "sittings": [scored.sitting_id, finalised.record.pk],
        "webhooks": [endpoint.pk],
    }


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "upload_response" in (tmp_path / "schema.yaml").read_text()


def test_every_reference_in_the_schema_resolves(db, client):
    answer = client.get("/api/schema/")
    referred_to = set(re.findall(r'"#/components/schemas/(\w+)"', answer.text))
    assert "Message" in referred_to
    assert referred_to == answer.json()["components"]["schemas"].keys()


def test_real_answers_match_the_schema_field_for_field(schema, records, api_key):
    headers = {"Authorization": f"Bearer {api_key}"}
    for path in schema.raw_schema["paths"]:
        for record in records.get(path.split("/")[3], [None]) if "get" in schema.raw_schema["paths"][path] else ():
            case = schema[path]["GET"].Case(path_parameters={"id": str(record)} if "{" in path else None)
            answer = case.call(headers=headers)
            assert answer.status_code in (200, 409), path
            schema[path]["GET"].validate_response(answer)


@pytest.mark.slow
def test_schemathesis_finds_nothing(live_server, records, api_key, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(
        CONFIG.format(response=records["responses"][0], sitting=records["sittings"][1], webhook=records["webhooks"][0])
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{live_server.url}/api/schema/"]
    options = [
        f"--header=Authorization: Bearer {api_key}",
        "--max-examples=10",
        "--seed=1",
        "--phases=coverage,fuzzing",
    ]
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_docs_page_works_offline(browser, live_server):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{live_server.url}/api/docs/")
    page.get_by_text("Upload a recording to be scored").wait_for()
    assert [url for url in fetched if not url.startswith((live_server.url, "data:"))] == []
