import pytest

from prosody_core.ratings.rated import RatingScale
from tests.factories import make_response


@pytest.fixture
def url(platform):
    return f"/api/v1/responses/{make_response(platform)}/ratings/"


def test_a_raters_second_rating_replaces_the_first(api, platform, url):
    platform.rating_high = 9
    platform.save()
    ratings = [
        {"rater": "a", "delivery": 5},
        {"rater": "b", "delivery": 3, "scale": [1, 4]},
        {"rater": "a", "delivery": 6.5},
    ]
    assert [api.post(url, rating, "application/json").status_code for rating in ratings] == [201, 201, 200]
    rows = api.get(url).json()["results"]
    assert [(row["rater"], row["delivery"], row["scale"]) for row in rows] == [("a", 6.5, [0, 9]), ("b", 3, [1, 4])]
    assert platform.responses.get().delivery == 7
    history = api.get(url, {"history": "true"}).json()["results"]
    assert [(row["delivery"], row["counted"]) for row in history] == [(6.5, True), (3, True), (5, False)]


def test_a_blind_rating_stays_listed_and_counted(api, url):
    api.post(url, {"rater": "Ann Lee", "delivery": 5, "blind": True, "queued_for": "audit"}, "application/json")
    later = api.post(url, {"rater": "ann  lee", "delivery": 7}, "application/json")
    assert (later.status_code, later.json()["counted"]) == (200, False)
    rows = api.get(url).json()["results"]
    assert [(row["delivery"], row["counted"], row["queued_for"]) for row in rows] == [
        (7, False, None),
        (5, True, "audit"),
    ]
    assert rows[0]["rater_id"] == rows[1]["rater_id"]


def test_cefr_levels_by_name(api, platform, url):
    rating = {"rater": "a", "delivery": "B2", "pronunciation": "C1"}
    assert api.post(url, rating, "application/json").status_code == 400
    platform.set_rating_scale(RatingScale.parse("cefr"))
    stored = api.post(url, rating, "application/json").json()
    assert (stored["delivery"], stored["pronunciation"], stored["scale"], stored["scale_name"]) == (
        4,
        5,
        [1, 6],
        "cefr",
    )


@pytest.mark.parametrize(
    "change", [{"delivery": 11}, {"rhythm": -1}, {"delivery": "nan"}, {"scale": [9, 1]}, {"rater": ""}]
)
def test_a_bad_rating_is_refused(api, url, change):
    answer = api.post(url, {"rater": "a", "delivery": 5} | change, "application/json")
    assert (answer.json()["code"], list(answer.json()["errors"])) == ("invalid_request", list(change))


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[" * 100_000, 400), ("[]", 400), (" " * 3_000_000, 413)],
    ids=["cut", "deep", "list", "large"],
)
def test_a_bad_body_is_refused(api, url, body, status):
    answer = api.post(url, body, "application/json")
    assert (answer.status_code, answer["Content-Type"]) == (status, "application/problem+json")
