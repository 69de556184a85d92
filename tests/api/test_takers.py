from urllib.parse import quote

import pytest

from prosody_core.errors import Notice
from prosody_core.model.scores import Scale
from scoring.models import SCORE_NAMES
from tests.factories import make_measurement, make_response, make_scores, queue_response


def finalise(api, **body):
    return api.post("/api/v1/sittings/finalise/", {"test_taker": "ana"} | body, "application/json")


def test_responses_combine_by_seconds_of_speech(api, platform):
    make_response(platform, 1.0, sitting="may")
    make_response(platform, sitting="june", verdict=make_scores(8.0), measurement=make_measurement(speech_seconds=30))
    make_response(platform, sitting="june", verdict=make_scores(4.0, rhythm=None))  # 10 s
    make_response(platform, sitting="june", verdict=Notice("no_speech", "Nothing."))
    queue_response(platform, sitting="june")
    found = api.get("/api/v1/test-takers/ana/").json()
    assert (found["scores"], found["level"]) == (dict.fromkeys(SCORE_NAMES, 7) | {"rhythm": 8}, 4)
    june, may = found["sittings"]
    assert june["responses"] == {"queued": 1, "processing": 0, "scored": 2, "unscorable": 1, "failed": 0}
    assert (may["sitting"], may["scores"]["delivery"]) == ("may", 1)


def test_an_unscored_latest_sitting_does_not_borrow_an_older_score(api, platform):
    make_response(platform, sitting="may")
    queue_response(platform)
    found = api.get("/api/v1/test-takers/ana/").json()
    assert (found["scores"], [sitting["sitting"] for sitting in found["sittings"]]) == (None, [None, "may"])


def test_scales_are_never_combined(api, platform):
    make_response(platform, 8.0)
    make_response(platform, 3.0, scale=Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4)))
    found = api.get("/api/v1/test-takers/ana/").json()
    assert found["scores"] is None
    assert [(part["scale"], part["scores"]["delivery"]) for part in found["sittings"][0]["by_scale"]] == [
        ([1, 4], 3),
        ([0, 10], 8),
    ]


@pytest.mark.parametrize(
    "name", ["a.b+c@example.com", "Ana María", " ana", "张伟", "عمر", "2027/b/", "50%?#", "a.json"]
)
def test_any_id_can_be_read_and_erased(api, upload, name):
    upload(test_taker="ana")
    upload(test_taker=name)
    url = f"/api/v1/test-takers/{quote(name, safe='')}/"
    assert api.get(url).json()["id"] == name
    assert (api.delete(url).status_code, api.get(url).status_code) == (204, 404)
    assert [row["id"] for row in api.get("/api/v1/test-takers/").json()["results"]] == ["ana"]


def test_finalising(api, platform):
    response = make_response(platform, 6.0, sitting="june")
    queue_response(platform)
    assert finalise(api).json()["code"] == "sitting_pending"
    assert finalise(api, sitting="july").status_code == 404
    first = finalise(api, sitting="june").json()
    assert (first["scores"]["delivery"], bool(first["finalised_at"])) == (6, True)
    assert finalise(api, sitting="june").json() == first
    assert api.get(f"/api/v1/responses/{response}/").json()["finalised"]
