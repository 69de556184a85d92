import json

import pytest
from django.core.exceptions import ValidationError

from prosody_core.errors import Notice
from prosody_core.model.scores import DEFAULT_SCALE, Scale
from scoring.models import Score, WebhookDelivery
from scoring.records import history
from scoring.records.erasure import erase_response
from scoring.records.errors import ConflictError
from scoring.records.sittings import finalise
from tests.factories import make_measurement, make_response, make_scores, queue_response

DOUBT = Notice("doubt", "A doubt.")


@pytest.fixture
def events(platform):
    platform.webhooks.create(url="https://platform.example/hook")
    return lambda: [(row.event, json.loads(row.payload)["data"]) for row in WebhookDelivery.objects.order_by("pk")]


def rescore(response, delivery, **options):
    moved = history.append_score(response, make_scores(delivery, model="test-2", **options), DEFAULT_SCALE)
    response.refresh_from_db()
    return moved


def test_the_newest_machine_score_is_current(platform, events):
    response = make_response(platform, 7.0)
    finished_at = response.finished_at
    assert rescore(response, 4.0)
    assert (response.delivery, response.level, response.machine_model) == (4.0, 2, "test-2")
    assert response.finished_at == finished_at < response.updated_at
    assert [score.delivery for score in response.scores.order_by("pk")] == [7.0, 4.0]
    assert [(name, data["scores"]["delivery"]) for name, data in events()] == [
        ("response.scored", 7.0),
        ("response.rescored", 4.0),
    ]


def test_an_override_survives_rescoring(platform, events):
    response = make_response(platform, 7.0)
    history.override(response, {"delivery": 9.0}, author="kim", reason="A stammer is not disfluency.")
    assert not rescore(response, 4.0)
    assert response.current_score.values == make_scores(7.0).values | {"delivery": 9.0}
    assert (response.level, response.machine_score.delivery) == (5, 4.0)
    name, data = events()[-1]
    assert (name, data["override"]) == (
        "response.reviewed",
        {"author": "kim", "reason": "A stammer is not disfluency."},
    )


def test_only_an_override_changes_a_finalised_sitting(platform, events):
    response = make_response(platform, 7.0)
    finalise(response.sitting)
    assert not rescore(response, 4.0)
    assert (response.delivery, response.scores.count(), len(events())) == (7.0, 2, 2)  # Scored, and finalised.
    history.override(response, {"delivery": 5.0}, author="kim", reason="Appeal upheld.")
    assert response.delivery == 5.0


@pytest.mark.parametrize(
    ("values", "reason"),
    [({"delivery": 11}, "Why"), ({"rhythm": float("nan")}, "Why"), ({"delivery": None}, "Why"), ({}, " ")],
)
def test_a_bad_override_is_refused(platform, values, reason):
    response = make_response(platform)
    with pytest.raises(ValidationError):
        history.override(response, values, author="kim", reason=reason)
    assert response.scores.count() == 1


def test_a_queued_response_cannot_be_overridden(platform):
    with pytest.raises(ConflictError):
        history.override(queue_response(platform), {"delivery": 5}, author="kim", reason="Why")


def test_an_override_is_on_the_scale_of_the_score_it_replaces(platform):
    response = make_response(platform, 3.0, scale=Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4)))
    score = history.override(response, {"delivery": 3.6}, author="kim", reason="Why")
    assert (score.level, response.scale_low, response.scale_high) == (4, 1, 4)


def test_flagged_follows_the_analysis_and_the_current_score(platform):
    response = make_response(platform)
    assert not response.flagged
    rescore(response, 5.0, flags=[DOUBT])
    assert response.flagged
    rescore(response, 5.0)
    assert not response.flagged
    assert make_response(platform, measurement=make_measurement(flags=[DOUBT])).flagged


def test_bulk_appending_takes_a_fixed_number_of_queries_and_passes_over_erased_responses(
    platform, events, django_assert_max_num_queries
):
    responses = [make_response(platform, test_taker=str(number)) for number in range(20)]
    erase_response(responses[0])
    with django_assert_max_num_queries(11):
        moved = history.append_scores({response.pk: make_scores(3.0) for response in responses}, DEFAULT_SCALE)
    assert moved == {response.pk for response in responses[1:]}
    assert Score.objects.filter(delivery=3.0).count() == 19


def test_a_score_cannot_be_edited(platform):
    with pytest.raises(TypeError):
        make_response(platform).current_score.save()


def test_an_override_keeps_the_machines_reason_and_flags(platform):
    refused = make_response(platform, verdict=Notice("no_speech", "Silence."))
    doubted = make_response(platform, verdict=make_scores(flags=[Notice("odd", "Odd.")]))
    for response in (refused, doubted, doubted):
        history.override(response, {"delivery": 2}, author="kim", reason="Why")
    assert (refused.status, refused.reason) == ("scored", {"code": "no_speech", "message": "Silence."})
    assert doubted.flagged and [flag["code"] for flag in doubted.flags] == ["odd"]

    history.append_score(refused, make_scores(), DEFAULT_SCALE)
    refused.refresh_from_db()
    assert (refused.reason, refused.delivery) == (None, 2)
