import csv
import io
import json

import pytest

from prosody_core.errors import Notice
from prosody_core.model.scores import Scale
from scoring.models import FinalResult, WebhookDelivery
from scoring.records.history import override
from tests.factories import make_failure, make_measurement, make_response, make_scores, queue_response

SILENT = Notice("silent", "We heard nothing.")
ONE_TO_FOUR = Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4))


@pytest.fixture
def answer(platform):
    return lambda item, *score, **fields: make_response(platform, *score, sitting="june", item=item, **fields)


@pytest.fixture
def finalise(api):
    body = {"test_taker": "ana", "sitting": "june"}
    return lambda **more: api.post("/api/v1/sittings/finalise/", body | more, "application/json").json()


@pytest.fixture
def read(api):
    return lambda response: api.get(f"/api/v1/sittings/{response.sitting_id}/").json()


def test_a_sitting_shows_its_items_interval_flags_and_completeness(answer, finalise, read):
    first = answer("q1", 2.0)
    retake = answer("q1", verdict=make_scores(8.0, flags=[Notice("very_short", "Short.")]))
    answer("q2", verdict=make_scores(6.0, completeness=0.5))
    answer("q3", verdict=SILENT)
    assert (read(first)["status"], read(first)["credit"], read(first)["revision"]) == ("open", 3.67, None)

    sitting = finalise(items={"q4": 1, "q1": 2, "q2": 1, "q3": 1})
    assert sitting == read(first)
    assert (sitting["credit"], sitting["interval"], sitting["completeness"]) == (3.8, [3.3, 4.3], 0.5)
    assert (sitting["status"], sitting["level"], sitting["level_name"]) == ("finalised", 2, "Emerging")
    assert sitting["flags"] == [{"code": "very_short", "message": "Short.", "items": ["q1"]}]
    assert [(item["item"], item["state"], item["weight"], item["credit"]) for item in sitting["items"]] == [
        ("q4", "unanswered", 1, 0),
        ("q1", "scored", 2, 8),
        ("q2", "scored", 1, 3),
        ("q3", "no_credit", 1, 0),
    ]
    attempts = [(attempt["id"], attempt["credit"]) for attempt in sitting["items"][1]["attempts"]]
    assert (attempts, sitting["items"][1]["response"]) == ([(str(first), 2), (str(retake), 8)], str(retake))


def test_finalising_waits_for_results_and_may_be_repeated(api, platform, answer, finalise):
    response = answer("q1", 6.0)
    queue_response(platform)
    assert finalise(sitting=None)["code"] == "sitting_pending"
    assert finalise(sitting="july")["status"] == 404
    first = finalise(items={"q1": 1, "q2": 1})
    assert finalise() == finalise(items={"q2": 1, "q1": 1}) == first
    assert finalise(items={"q1": 1})["code"] == finalise(waive=["q2"])["code"] == "sitting_finalised"
    assert api.get(f"/api/v1/responses/{response}/").json()["finalised"]


def test_a_misspelt_item_is_refused_and_a_weight_of_nothing_leaves_one_out(platform, answer, finalise):
    answer("q1", 8.0)
    make_failure(platform, sitting="june", item="warm-up")
    refusal = finalise(items={"Q1": 1, "warm-up": 0})
    assert (refusal["code"], '"q1"' in refusal["detail"]) == ("item_not_listed", True)
    assert finalise(items={"q1": 0, "warm-up": 0})["code"] == "sitting_incomplete"
    assert finalise(items={"q1": 1, "warm-up": 0})["credit"] == 8


@pytest.mark.parametrize("items", [{"q1": -1}, {"q1": "1"}, {"q1": True}, {"q1": 1e300}, {"q\0": 1}, ["q1"]])
def test_bad_weights_are_refused(answer, finalise, items):
    answer("q1")
    assert finalise(items=items)["code"] == "invalid_request"


def test_only_a_fault_or_a_missing_upload_can_be_waived(platform, answer, finalise, read):
    answer("q1", 8.0)
    answer("q2", verdict=SILENT)
    failed = make_failure(platform, sitting="june")
    (problem,) = read(failed)["problems"]
    assert (problem["code"], problem["item"], problem["response"]) == ("analysis_error", None, str(failed))
    for name in ("q1", "q2", "q9", "None"):
        assert (
            finalise(items={"q1": 1, "q2": 1, "q3": 1, "": 1}, waive=[str(failed), name])["code"] == "item_not_waivable"
        )
    assert finalise(items={"q1": 1, "q2": 1, "q3": 1, "": 1}, waive=[str(failed), "q3"])["credit"] == 4


@pytest.mark.parametrize("loss", ["missing_audio", "unfinished_file"])
def test_an_incomplete_answer_in_a_file_that_lost_sound_holds_the_result_back(answer, finalise, read, loss):
    def flagged(item, completeness, *codes):
        measurement = make_measurement(flags=[Notice(code, "") for code in codes])
        return answer(item, verdict=make_scores(8.0, completeness=completeness), measurement=measurement)

    flagged("whole", 1.0, loss)
    flagged("stopped early", 0.5, "incomplete")
    reviewed = flagged("reviewed", 0.5, loss, "incomplete")
    answer("retaken", 6.0)
    flagged("retaken", 0.5, loss, "incomplete")
    problems = [(problem["item"], problem["code"]) for problem in read(reviewed)["problems"]]
    assert problems == [("reviewed", "cut_short"), ("retaken", "cut_short")]
    assert finalise()["code"] == "sitting_incomplete"

    override(reviewed, {"delivery": 7}, author="admin", reason="The file broke off.")
    assert [item["credit"] for item in finalise(waive=["retaken"])["items"]] == [8.0, 4.0, 7.0, 6.0]


@pytest.mark.parametrize("reason", ["silent", "too_little_speech", "off_task"])
def test_a_refusal_of_a_file_that_breaks_off_is_not_put_at_the_floor(answer, read, reason):
    cut = make_measurement(flags=[Notice("unfinished_file", "")])
    sitting = read(answer("q1", verdict=Notice(reason, "Record again."), measurement=cut))
    assert (sitting["items"][0]["state"], sitting["problems"][0]["code"]) == ("fault", "cut_short")


@pytest.mark.parametrize(("delivery", "completeness"), [(0, 0.25), (2, 0.25), (4, 0.5), (9, 1)])
def test_a_reviewer_excuses_what_is_missing_only_by_raising_the_credit(answer, read, delivery, completeness):
    response = answer("q1", verdict=make_scores(8.0, fluency=6.0, completeness=0.25))
    override(response, {"delivery": delivery}, author="kim", reason="I listened.")
    sitting = read(response)
    assert (sitting["credit"], sitting["completeness"]) == (delivery, completeness)
    assert sitting["scores"]["fluency"] == 6 * completeness


def test_a_silence_that_a_reviewer_puts_at_the_floor_is_still_not_done(answer, read):
    answer("q1", 8.0)
    override(silent := answer("q2", verdict=SILENT), {"delivery": 0}, author="kim", reason="Silence.")
    assert (read(silent)["credit"], read(silent)["completeness"]) == (4, 0.5)


def test_a_retry_brings_a_failed_item_into_the_result(api, platform, sample_path, finalise, drain):
    failed = make_failure(platform, sitting="june", item="q1", audio=sample_path.read_bytes())
    assert api.post(f"/api/v1/sittings/{failed.sitting_id}/retry/").json() == {"queued": 1}
    assert finalise()["code"] == "sitting_pending"
    drain()
    assert finalise()["credit"] == api.get(f"/api/v1/responses/{failed}/").json()["credit"] > 5


def test_items_on_different_scales_cannot_be_finalised(answer, finalise, read):
    answer("q1", 8.0)
    sitting = read(answer("q2", 3.0, scale=ONE_TO_FOUR))
    assert (sitting["scores"], sitting["problems"][0]["code"]) == (None, "mixed_scales")
    assert finalise()["code"] == "sitting_incomplete"


def test_an_override_joins_a_finalised_result_on_its_own_scale(answer, finalise, read):
    answer("q1", 4.0, scale=ONE_TO_FOUR)  # The platform's model has gone back to 0 to 10 since.
    silent = answer("q2", verdict=SILENT)
    assert finalise()["credit"] == 2.5
    assert override(silent, {"delivery": 3}, author="kim", reason="Quiet, but there.").ends == [1, 4]
    assert (read(silent)["credit"], read(silent)["scores"]["rhythm"], read(silent)["revision"]) == (3.5, 3.5, 2)


def test_a_platform_is_told_when_a_result_is_finalised_or_changes(api, platform, answer, finalise, read):
    replaced, counted = answer("q1", 2.0), answer("q1", 8.0)
    endpoint = platform.webhooks.create(
        url="https://platform.example/", events=["sitting.finalised", "sitting.changed"]
    )
    platform.webhooks.create(url="https://platform.example/other", events=["response.failed"])
    finalise()
    finalise()
    override(replaced, {"delivery": 9}, author="kim", reason="It does not count.")
    override(counted, {"delivery": 7}, author="kim", reason="Too high.")
    api.delete(f"/api/v1/responses/{counted}/")

    first, second = (json.loads(each.payload) for each in WebhookDelivery.objects.order_by("pk"))
    assert (first["type"], first["data"]["credit"], first["data"]["revision"]) == ("sitting.finalised", 8, 1)
    assert (second["type"], second["data"]["credit"], second["data"]["revision"]) == ("sitting.changed", 7, 2)
    assert second["data"].keys() == read(counted).keys() - {"items"}
    log = api.get(f"/api/v1/webhooks/{endpoint.pk}/deliveries/").json()["results"]
    assert {(each["sitting"], each["response"]) for each in log} == {(counted.sitting_id, None)}
    api.delete("/api/v1/test-takers/ana/")
    assert not WebhookDelivery.objects.exists()


def test_a_finalised_result_outlives_its_responses_but_does_not_name_them(api, answer, finalise, read):
    response = answer("q1", 8.0)
    finalise()
    api.delete(f"/api/v1/responses/{response}/")
    (item,) = read(response)["items"]
    assert (item["credit"], item["response"], item["attempts"]) == (8, None, [])
    assert str(response) not in json.dumps(FinalResult.objects.get().data)
    assert api.get("/api/v1/test-takers/ana/").json()["credit"] == 8


def test_lists_and_exports_agree_in_a_fixed_number_of_queries(api, platform, finalise, django_assert_max_num_queries):
    for number in range(6):
        make_response(platform, number, test_taker=f"={number}", sitting="june" if number else "may", item="q1")
    finalise(test_taker="=5")
    with django_assert_max_num_queries(8):
        listed = api.get("/api/v1/sittings/?sitting=june").json()["results"]
    assert [sitting["credit"] for sitting in listed] == [5, 4, 3, 2, 1]
    assert (
        list(map(json.loads, api.get("/api/v1/exports/sittings.jsonl?sitting=june").getvalue().splitlines())) == listed
    )
    exported = api.get("/api/v1/exports/sittings.csv?finalised=true").getvalue().decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(exported))
    assert (row["test_taker"], row["delivery"], row["level_name"], row["status"]) == (
        "'=5",
        "5.0",
        "Developing",
        "finalised",
    )
    assert json.loads(row["items"]) == [{"item": "q1", "state": "scored", "weight": 1, "credit": 5}]
    assert [sitting["sitting"] for sitting in api.get("/api/v1/sittings/?test_taker=%3D0").json()["results"]] == ["may"]
