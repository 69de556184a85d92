from dataclasses import replace

import pytest
from django.test import Client

from prosody_core.model.model import default_model
from prosody_core.ratings.rated import RatingScale
from scoring.modelling.activation import activate
from scoring.models import ApiKey
from tests.factories import make_response

URL = "/api/v1/levels/"


def edit(api, index, **changes):
    body = api.get(URL).json()
    body["levels"][index] |= changes
    return api.put(URL, body, "application/json")


def score(api, platform, delivery, **fields):
    response = make_response(platform, delivery, scale=platform.load_unedited_model().scale, **fields)
    return api.get(f"/api/v1/responses/{response}/").json()


def use_scale(platform, name):
    model = replace(default_model(), name=name, scale=RatingScale.parse(name).to_model_scale())
    activate(platform, platform.stored_models.create(name=name, data=model.to_json()))


def test_the_default_levels_claim_no_link_to_another_framework(api):
    answer = api.get(URL)
    assert [level["starts_at"] for level in answer.json()["levels"]] == [0, 2.5, 4.5, 6.5, 8.5]
    assert all(level["name"] and level["descriptor"] for level in answer.json()["levels"])
    assert not any(word in answer.text for word in ("CEFR", "IELTS", "Band", "A1", "B2"))


def test_new_scores_and_open_sittings_follow_an_edit(api, platform, other_platform):
    assert score(api, platform, 6.2)["level_name"] == "Developing"
    assert edit(api, 3, name="Pass", descriptor="Good enough.", starts_at=6).status_code == 200
    open_sitting = api.get("/api/v1/test-takers/ana/").json()
    assert (open_sitting["level"], open_sitting["level_descriptor"]) == (4, "Good enough.")
    result = score(api, platform, 6.2)
    assert (result["level"], result["level_name"]) == (4, "Pass")

    rival = Client(headers={"Authorization": f"Bearer {ApiKey.issue(other_platform)}"})
    assert api.get(URL).json() != rival.get(URL).json() == api.delete(URL).json()
    assert api.get("/api/v1/test-takers/ana/").json()["level_name"] == "Developing"


@pytest.mark.parametrize(
    ("index", "change"),
    [
        (0, {"starts_at": 1}),
        (2, {"starts_at": 2.5}),
        (4, {"starts_at": 10.5}),
        (4, {"level": 6}),
        (4, {"name": "starting"}),
        (4, {"name": " "}),
        (4, {"descriptor": "\0"}),
    ],
)
def test_levels_that_make_no_scale_are_refused(api, index, change):
    before = api.get(URL).json()
    assert edit(api, index, **change).json()["errors"].keys() == {"levels"}
    assert api.get(URL).json() == before


def test_each_scale_has_its_own_levels(api, platform):
    edit(api, 3, name="Pass")
    stale = api.get(URL).json()
    use_scale(platform, "cefr")
    assert [level["name"] for level in api.get(URL).json()["levels"]] == ["A1", "A2", "B1", "B2", "C1", "C2"]
    assert score(api, platform, 4.2, sitting="cefr")["level_name"] == "B2"
    assert api.get("/api/v1/test-takers/ana/").json()["level_name"] == "B2"
    assert api.put(URL, stale, "application/json").status_code == 400
    use_scale(platform, "ielts")
    assert score(api, platform, 6.4)["level_name"] == "Band 6.5"
    activate(platform, None)
    assert api.get(URL).json() == stale
