from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import escape

from prosody_core.model.model import default_model
from prosody_core.ratings.rated import RatingScale
from scoring.modelling.evidence import model_evidence
from scoring.modelling.runs import work_through_runs
from scoring.modelling.training import store_model
from tests.factories import make_rating, make_response


def csv_file(text, encoding="utf-8"):
    return SimpleUploadedFile("ratings.csv", text.encode(encoding))


@pytest.fixture
def store(platform):
    def add(name, **changes):
        return platform.stored_models.create(name=name, data=replace(default_model(), name=name, **changes).to_json())

    return add


def test_an_import_is_previewed_carried_out_and_undone(platform, admin):
    response = make_response(platform, test_taker="Zoë")
    page = admin.send("ratings", file=csv_file("Test taker;Rating\nZoë;6\n" + "<b>;7\n" * 12), rater="panel")
    assert "Nothing was imported" in page.text and "line 14" in page.text and "<b>" not in page.text

    make_rating(response, 5, rater="Panel")
    page = admin.send("ratings", file=csv_file("May\n\nTest taker;Rating\nZoë;6,0\n", "utf-16"), rater="panel")
    assert all(text in page.text for text in ("UTF-16", "1 changed", "delivery 5", "delivery 6"))
    assert response.ratings.count() == 1
    record = platform.rating_imports.get()
    for _ in range(2):
        admin.send("import", record.pk)
    assert (response.ratings.count(), response.ratings.counted().get().delivery) == (2, 6)
    admin.send("undo_import", record.pk)
    assert response.ratings.get().delivery == 5


def test_a_cancelled_preview_leaves_nothing(platform, admin):
    make_response(platform)
    admin.send("ratings", file=csv_file("test_taker,rater,rating\nana,Kim,6\n"))
    admin.send("import", platform.rating_imports.get().pk, discard="")
    assert not (platform.rating_imports.exists() or platform.raters.exists())


def test_a_withdrawn_rating_stays_on_record_and_can_be_restored(platform, admin):
    response = make_response(platform)
    rating = make_rating(response)
    assert "Withdrawn" in admin.send("remove_rating", rating.pk).text
    assert not response.ratings.counted().exists()
    admin.send("remove_rating", rating.pk, restore="")
    assert response.ratings.counted().get() == rating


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


def test_the_training_report_stays_reachable(platform, admin, sample_measurement):
    make_rating(make_response(platform, measurement=sample_measurement))
    evidence = replace(model_evidence(platform, None), method="From training.")
    stored = store_model(platform, replace(default_model(), name="own"), evidence)
    assert "From training." in admin.open("evidence", stored.pk).text
    page = admin.open("evidence", stored.pk, basis="all").text
    assert "These figures are unsure" in page and "?basis=training" in page
    assert "From training." in admin.open("evidence", stored.pk, basis="training", download="").text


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
