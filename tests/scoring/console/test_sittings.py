import re

import pytest

from scoring.models import Job
from scoring.records.levels import active_levels
from scoring.records.sitting_assembly import assemble_one
from tests.factories import make_failure, make_response


@pytest.fixture
def exam(platform):
    fields = {"sitting": "<b>june</b>"}
    return make_response(platform, 8.0, item="q1", **fields), make_failure(platform, item="q2", **fields)


def finalise(admin, exam, **changes):
    fields = {f"weight-{response.pk}": 1 for response in exam} | {"unanswered_weight": 1}
    return admin.send("sitting", exam[0].sitting_id, **fields | changes)


def test_an_incomplete_sitting_says_why_and_is_finalised_with_a_waiver(admin, platform, exam):
    page = finalise(admin, exam).text
    assert "through no fault of the test-taker" in page
    assert "<b>june" not in page
    finalise(admin, exam, unanswered="q3\r\n", unanswered_weight=3, **{f"waive-{exam[1].pk}": "on"})
    sitting = assemble_one(platform, exam[0].sitting_id)
    assert (sitting.status, sitting.figures.credit) == ("finalised", 2)
    for route, *arguments in (("sitting", exam[0].sitting_id), ("sittings",), ("test_taker", exam[0].test_taker_id)):
        assert "2.00" in admin.open(route, *arguments).text
    assert b"finalised,2.0," in admin.open("export_sittings", finalised="true").getvalue()
    assert "No sitting matches" in admin.open("sittings", finalised="false").text


def test_a_page_from_before_a_retake_does_not_finalise(admin, platform, exam):
    make_response(platform, 1.0, item="q2", sitting=exam[0].sitting_name)
    assert "New responses may have arrived" in finalise(admin, exam).text
    assert assemble_one(platform, exam[0].sitting_id).status == "open"


def test_what_failed_can_be_retried(admin, platform, exam):
    admin.send("retry_sitting", exam[0].sitting_id)
    assert (Job.objects.get().response, assemble_one(platform, exam[0].sitting_id).status) == (exam[1], "pending")


def test_an_admin_sees_the_report_and_makes_a_link(admin, client, exam):
    assert "script-src 'sha256-" in admin.open("response_report", exam[0].pk)["Content-Security-Policy"]
    url = re.search(r'class="secret">([^<]+)', admin.send("share_sitting", exam[0].sitting_id).text)[1]
    assert client.get(url).text == admin.open("sitting_report", exam[0].sitting_id).text


def test_editing_levels(admin, platform):
    form = admin.open("levels").context["form"]
    shown = {field.name: field.value() for field in form}
    assert "must start above" in admin.send("levels", **shown | {"starts_at-3": 4}).text
    admin.send("levels", **shown | {"starts_at-3": 6, "name-3": "Pass"})
    assert "Open it again" in admin.send("levels", **shown | {"name-0": "Stale"}).text
    platform.refresh_from_db()
    assert (active_levels(platform).names[::3], platform.load_model().scale.level(6.2)) == (("Starting", "Pass"), 4)
    assert admin.send("reset_levels").context["form"].digest == form.digest
