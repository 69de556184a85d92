import re
import secrets
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest

from prosody_core.errors import Notice
from prosody_core.model.model import default_model
from prosody_core.model.scores import Scale
from scoring.console import activity
from scoring.modelling import evidence
from scoring.records.search import first_id_on
from tests.factories import make_rating, make_response, make_scores, queue_response

NOW = datetime(2030, 3, 20, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def fixed_day(monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: NOW)


def days_ago(days):
    return UUID(int=first_id_on(NOW.date() - timedelta(days)).int + secrets.randbits(64))


def test_the_figures(platform, other_platform, admin, monkeypatch):
    monkeypatch.setattr(evidence, "FEWEST_RESPONSES", 1)
    monkeypatch.setattr(evidence, "FEWEST_TEST_TAKERS", 1)
    make_response(other_platform, id=days_ago(0))
    make_response(platform, 1, id=days_ago(14))
    for delivery in (3, 5, 7, 9):
        scores = make_scores(delivery, model=default_model().name)
        make_rating(make_response(platform, verdict=scores, id=days_ago(13)), delivery + 1)
    make_response(platform, 2, scale=Scale(1, 4, (2.5,), (1, 2)), id=days_ago(1))
    for code in ("no_speech", "not_english", "no_speech", "no_speech"):
        make_response(platform, verdict=Notice(code, ""), id=days_ago(0))
    queue_response(platform, id=days_ago(0))

    shown = admin.open("overview").context
    assert [bucket.responses for bucket in shown["history"]] == [4, *[0] * 11, 1, 5]
    assert [bucket.quantiles["median"] for bucket in shown["history"] if bucket.quantiles] == [6]
    assert shown["levels"] == [(1, 0), (2, 25), (3, 25), (4, 25), (5, 25)]
    assert shown["unscored"] == activity.Unscored(4, 0, [("no_speech", 75), ("not_english", 25)])
    assert (shown["jobs"]["live"], shown["has_other_scales"]) == (1, True)
    assert (shown["agreement"]["r"], shown["agreement"]["exact"]) == (pytest.approx(1), 0)
    assert [bucket.responses for bucket in admin.open("overview", period="weeks").context["history"]][-3:] == [1, 4, 6]


def test_each_tile_opens_the_responses_that_it_counts(platform, admin):
    for days in (0, 13, 14):
        make_response(platform, verdict=Notice("no_speech", ""), id=days_ago(days))
        for status in ("queued", "processing", "failed"):
            platform.responses.filter(pk=queue_response(platform, id=days_ago(days)).pk).update(status=status)
    tiles = re.findall(r'tile" href="([^"]*/responses/[^"]*)">[^<]*<strong[^>]*>(\d+)', admin.open("overview").text)
    assert [int(count) for _, count in tiles] == [8, 6, 2, 2]
    assert [len(admin.get(url).context["page"].rows) for url, _ in tiles] == [8, 6, 2, 2]


def test_a_sampled_day_keeps_its_weight(platform, admin, monkeypatch):
    monkeypatch.setattr(activity, "SAMPLE", 1)
    for delivery, days in ((9, 1), (9, 1), (9, 1), (1, 0)):
        make_response(platform, delivery, id=days_ago(days))
    assert admin.open("overview").context["levels"] == [(1, 25), (2, 0), (3, 0), (4, 0), (5, 75)]


def test_a_new_platform(admin):
    assert "No scores in this period" in admin.open("overview").text
