import csv
import io
import json

import pytest

from prosody_core.errors import Notice
from scoring.models import Response
from scoring.records import history, paging
from tests.factories import make_response, queue_response


def read_csv(api, delimiter=","):
    text = api.get("/api/v1/exports/responses.csv", headers={"Accept": "text/csv"}).getvalue().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def test_csv(api, platform):
    make_response(platform, 6.5, test_taker='张, "W"', groups={"l1": "中文"})
    queue_response(platform)
    header, *rows = read_csv(api)
    queued, scored = (dict(zip(header, row, strict=True)) for row in rows)
    assert (queued["status"], queued["delivery"], queued["words_per_second"]) == ("queued", "", "")
    assert (scored["test_taker"], json.loads(scored["groups"])) == ('张, "W"', {"l1": "中文"})
    assert (scored["delivery"], scored["interval_low"], scored["words_per_second"]) == ("6.5", "5.5", "1.3")
    assert (header[26], header[82]) == ("words_per_second", "stress_interval_varco"), "released columns have moved"


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1+1;", '"=1"'])
def test_no_cell_is_a_formula(api, platform, text, delimiter):
    make_response(platform, test_taker=text, item=text, sitting=text, metadata={text: text})
    cells = [cell.strip() for row in read_csv(api, delimiter) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_json_lines_are_filtered_and_unchanged(api, platform):
    make_response(platform, test_taker="=1+1\u2028é", item="q1")
    make_response(platform, item="q2")
    (line,) = api.get("/api/v1/exports/responses.jsonl?item=q1").getvalue().decode("ascii").splitlines()
    (listed,) = api.get("/api/v1/responses/?item=q1").json()["results"]
    assert json.loads(line) == listed | {"metrics": {"words_per_second": 1.3}}


def test_an_export_takes_no_query_per_row(api, platform, django_assert_num_queries):
    for _ in range(5):
        history.override(make_response(platform), {"delivery": 5}, author="kim", reason="Why")
    make_response(platform, verdict=Notice("no_speech", "Silence."))
    make_response(platform)
    with django_assert_num_queries(2):
        assert len(read_csv(api)) == 8


def test_batches_cover_every_row_once(platform):
    made = [queue_response(platform) for _ in range(5)]
    assert list(paging.batches(Response.objects.all(), ("updated_at", "pk"), size=2)) == [made[:2], made[2:4], made[4:]]
