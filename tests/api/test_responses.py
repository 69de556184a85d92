import json
from dataclasses import replace
from urllib.parse import quote

import pytest
from django.utils import timezone

from prosody_core.analysis.types import Ignored, Miscue
from prosody_core.errors import Notice
from prosody_core.model.model import default_model
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.model.scoring import score_features
from prosody_core.result import Result
from scoring.models import Response
from scoring.records import history
from tests.factories import make_measurement, make_response, make_scores, queue_response, wav_bytes


def walk(api, url):
    rows = []
    while url:
        page = api.get(url).json()
        rows, url = rows + page["results"], page["next"]
    return rows


def ids(rows):
    return [row["id"] if isinstance(row, dict) else str(row.pk) for row in rows]


@pytest.mark.parametrize("verdict", [make_scores(flags=[Notice("odd", "Odd.")]), Notice("too_little", "Say more.")])
def test_a_result_has_the_librarys_fields(api, platform, verdict):
    measurement = make_measurement(flags=[Notice("noisy", "Noisy.")])
    result = api.get(f"/api/v1/responses/{make_response(platform, verdict=verdict, measurement=measurement)}/").json()
    expected = Result(measurement, verdict).to_dict()
    assert {name: result[name] for name in expected} == expected


def test_every_field_of_a_real_analysis_is_served(api, platform, sample_measurement):
    found = sample_measurement.analysis
    analysis = replace(
        found,
        words=(replace(found.words[0], accuracy=6.5, stress_error=True), *found.words[1:]),
        phones=(replace(found.phones[0], accuracy=4.0, sounds_like="L"), *found.phones[1:]),
        miscues=(Miscue(3.1, 3.7, "substitution", "elephants", "balloons"), Miscue(4, 4, "omission", "the", None)),
        ignored=(Ignored(0, 0.1, "other_voice"),),
    )
    measurement = replace(sample_measurement, analysis=analysis)
    verdict = score_features(measurement.features, default_model())
    result = api.get(f"/api/v1/responses/{make_response(platform, verdict=verdict, measurement=measurement)}/").json()
    expected = Result(measurement, verdict).to_dict()
    assert {name: result.get(name) for name in expected} == expected, "declare it in api/serializers/results.py"
    assert (result["words"][0]["phones"][0]["sounds_like"], result["miscues"][1]["said"]) == ("L", None)


def test_a_webhook_a_list_and_a_result_agree(api, platform):
    platform.webhooks.create(url="https://example.invalid/")
    response = make_response(platform, item="q1", groups={"l1": "es"}, metadata={"deep": [1, None]})
    (listed,) = api.get("/api/v1/responses/").json()["results"]
    message = json.loads(response.deliveries.get().payload)
    assert message == {"type": "response.scored", "timestamp": listed["updated_at"], "data": listed}
    assert listed.items() <= api.get(f"/api/v1/responses/{response}/").json().items()


def test_the_history_marks_the_current_score(api, platform):
    response = make_response(platform, 7.0)
    history.override(response, {"delivery": 9}, author="kim", reason="Why")
    history.append_score(response, make_scores(4.0), DEFAULT_SCALE)
    rows = walk(api, f"/api/v1/responses/{response}/scores/?limit=2")
    assert [(row["kind"], row["scores"]["delivery"], row["current"]) for row in rows] == [
        ("machine", 4, False),
        ("override", 9, True),
        ("machine", 7, False),
    ]


def test_filters(api, platform):
    first = make_response(platform, test_taker="ana", item="q1", sitting="june")
    second = make_response(platform, test_taker="ben", item="q1")
    third = queue_response(platform, test_taker="ana", item="q2")
    for query, expected in {
        "": [third, second, first],
        "test_taker=ana": [third, first],
        "test_taker=nobody": [],
        "test_taker=": [],
        "item=q1&status=scored": [second, first],
        "status=queued": [third],
        "sitting=june": [first],
        "sitting=": [third, second],
        "flagged=true": [],
        "overridden=false&item=q2": [third],
        "since=2020-01-01&item=q2": [third],
        "until=2020-01-01": [],
    }.items():
        assert ids(walk(api, f"/api/v1/responses/?limit=1&{query}")) == ids(expected), query


@pytest.mark.parametrize("query", ["test-taker=ana", "status=done", "limit=0", "changed_since=today"])
def test_a_bad_query_is_refused(api, query):
    answer = api.get(f"/api/v1/responses/?{query}")
    assert (answer.status_code, list(answer.json()["errors"])) == (400, [query.split("=")[0]])


@pytest.mark.parametrize("cursor", ["z", "enp6", "MSwy", "é"])
def test_a_bad_cursor_is_404(api, cursor):
    assert api.get(f"/api/v1/responses/?cursor={cursor}").json()["code"] == "no_such_page"


@pytest.mark.parametrize("spell", [quote, str], ids=["encoded", "plus-as-space"])
def test_changed_since_misses_nothing_among_ties_that_change_meanwhile(api, platform, spell):
    make_response(platform)
    tied = [make_response(platform) for _ in range(5)]
    since = timezone.now()
    Response.objects.filter(pk__in=ids(tied)).update(updated_at=since)
    page = api.get(f"/api/v1/responses/?limit=2&changed_since={spell(since.isoformat())}").json()
    history.append_score(tied[0], make_scores(2.0), DEFAULT_SCALE)
    assert ids(page["results"] + walk(api, page["next"])) == ids([*tied, tied[0]])


@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("responses/", 2),
        ("responses/{}/", 2),
        ("responses/{}/scores/", 3),
        ("test-takers/", 2),
        ("test-takers/ana/", 5),
    ],
)
def test_reads_take_a_fixed_number_of_queries(api, platform, django_assert_num_queries, path, queries):
    responses = [make_response(platform, sitting=str(number % 3)) for number in range(6)]
    with django_assert_num_queries(queries):
        assert api.get(f"/api/v1/{path.format(responses[0])}").status_code == 200


def test_audio_comes_back_as_uploaded_until_it_is_deleted(api, platform):
    response = make_response(platform)
    answer = api.get(f"/api/v1/responses/{response}/audio/", headers={"Accept": "audio/*"})
    assert (answer.getvalue(), answer["Content-Disposition"]) == (wav_bytes(), f'attachment; filename="{response}.wav"')
    Response.objects.update(audio_name="")
    assert api.get(f"/api/v1/responses/{response}/audio/").json()["code"] == "audio_deleted"


def test_the_textgrid(api, platform):
    text = api.get(f"/api/v1/responses/{make_response(platform)}/textgrid/").text
    assert text.startswith('File type = "ooTextFile"')
    assert '"well"' in text
    assert api.get(f"/api/v1/responses/{queue_response(platform)}/textgrid/").json()["code"] == "no_analysis"
