from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from prosody_core.model.model import default_model
from prosody_core.ratings.rated import RatingScale
from scoring.modelling.runs import work_through_runs
from tests.factories import make_response


def csv_file(text, encoding="utf-8"):
    return SimpleUploadedFile("ratings.csv", text.encode(encoding))


@pytest.fixture
def store(platform):
    def add(name, **changes):
        return platform.stored_models.create(name=name, data=replace(default_model(), name=name, **changes).to_json())

    return add


def test_importing_and_removing_ratings(platform, admin):
    response = make_response(platform, test_taker="Zoë")
    page = admin.send("ratings", file=csv_file("Test taker;Rating\nZoë;6\nnobody;7\n"), rater="panel")
    assert "Nothing was imported" in page.text and "line 3" in page.text and not response.ratings.exists()

    page = admin.send("ratings", file=csv_file("May\n\nTest taker;Rating\nZoë;6,0\n", "utf-16"), rater="panel")
    assert "1 added" in page.text
    assert (response.ratings.get().rater, response.ratings.get().delivery) == ("panel", 6)
    admin.send("remove_rating", response.ratings.get().pk)
    assert not response.ratings.exists()


def test_training_says_why_it_cannot(platform, admin):
    assert "not starting" in admin.send("models", name="default-2").text
    assert admin.send("models")["Refresh"]
    work_through_runs()
    page = admin.open("run", platform.runs.get().pk)
    assert "Refresh" not in page and "Failed" in page.text and escape(platform.runs.get().report["error"]) in page.text


def test_a_comparison_across_scales_warns_and_gives_no_change(platform, admin, store, sample_measurement):
    make_response(platform, 7, measurement=sample_measurement)
    page = admin.open("comparison", store("bands", scale=RatingScale(1, 4).to_model_scale()).pk)
    assert "another scale, 1 to 4" in page.text and "Up a level" not in page.text
    platform.refresh_from_db()
    assert platform.active_model is None


def test_a_second_click_does_not_roll_back_twice(platform, admin, store):
    first, second = store("first"), store("second")
    admin.send("comparison", first.pk)
    admin.send("comparison", second.pk)
    assert "already active" in admin.send("comparison", second.pk).text
    latest = admin.open("models").context["undoable"]
    for _ in range(2):
        page = admin.send("roll_back", activation=latest.pk)
    platform.refresh_from_db()
    assert platform.active_model == first and "Nothing was rolled back" in page.text
    admin.send("comparison", "default")
    platform.refresh_from_db()
    assert platform.active_model is None


def test_a_dry_run_reports_and_changes_nothing(platform, admin, sample_measurement):
    response = make_response(platform, 1, measurement=sample_measurement)
    admin.send("runs", dry_run="")
    work_through_runs()
    assert "1 would be rescored" in admin.open("runs").text and response.scores.count() == 1
