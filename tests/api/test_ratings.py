import pytest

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
    assert [(row["rater"], row["delivery"], row["scale"]) for row in rows] == [("b", 3, [1, 4]), ("a", 6.5, [0, 9])]
    assert platform.responses.get().delivery == 7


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
