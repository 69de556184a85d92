from urllib.parse import quote

import pytest

from prosody_core.errors import Notice
from prosody_core.model.scores import Scale
from scoring.models import SCORE_NAMES
from tests.factories import make_response, queue_response


def test_a_test_takers_figures_are_those_of_their_latest_sitting(api, platform):
    make_response(platform, 8.0, sitting="june")
    make_response(platform, 1.0, sitting="may")
    make_response(platform, 4.0, sitting="june")
    make_response(platform, sitting="june", verdict=Notice("silent", "Nothing."))
    queue_response(platform, sitting="june")
    found = api.get("/api/v1/test-takers/ana/").json()
    assert (found["scores"], found["level"], found["level_name"]) == (dict.fromkeys(SCORE_NAMES, 4), 2, "Emerging")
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
