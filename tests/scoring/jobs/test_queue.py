import pytest
from django.utils import timezone

from prosody_core.errors import Notice
from prosody_core.model.scores import DEFAULT_SCALE
from prosody_core.result import Result
from scoring.jobs import queue, results
from scoring.models import Job, Response
from scoring.records.sittings import finalise
from tests.factories import make_measurement, make_response, make_scores, queue_response


def claim_all():
    return [job.response for job in iter(queue.claim, None)]


def complete(job, verdict, **measured):
    results.complete(job, Result(make_measurement(**measured), verdict), DEFAULT_SCALE)
    return Response.objects.get(pk=job.response_id)


def test_platforms_take_turns_and_batch_work_goes_last(platform, other_platform):
    old = make_response(platform)
    assert queue.reanalyse([old.pk]) == 1
    backlog = [queue_response(platform) for _ in range(4)]
    late = [queue_response(other_platform) for _ in range(2)]
    assert claim_all() == [backlog[0], late[0], backlog[1], late[1], backlog[2], backlog[3], old]


def test_racing_workers_take_each_job_once(platform, together):
    responses = [queue_response(platform, test_taker=str(number % 3)) for number in range(12)]
    taken = [response for share in together(*[claim_all] * 4) for response in share]
    assert sorted(response.pk for response in taken) == [response.pk for response in responses]


def test_an_abandoned_job_is_taken_over_and_its_first_worker_can_store_nothing(platform):
    response = queue_response(platform)
    slow = queue.claim()
    assert (queue.claim(), queue.renew(slow)) == (None, True)
    queue_response(platform)
    Job.objects.update(available_at=timezone.now())
    second = queue.claim()
    assert (second.response, second.attempts, queue.renew(slow)) == (response, 2, False)
    assert complete(slow, make_scores(1.0)).status == "processing"
    complete(second, make_scores(8.0))
    assert [score.delivery for score in complete(second, make_scores(2.0)).scores.all()] == [8.0]


def test_reanalysis_passes_over_what_is_queued_or_has_no_audio(platform):
    queued, silent = queue_response(platform), make_response(platform)
    Response.objects.filter(pk=silent.pk).update(audio_name="")
    assert queue.reanalyse([queued.pk, silent.pk]) == 0


def test_the_old_score_stands_during_reanalysis_and_if_it_fails(platform):
    response = make_response(platform, 7.0)
    queue.reanalyse([response.pk])
    job = queue.claim()
    assert Response.objects.get().status == "scored"
    results.fail(job, Notice("analysis_crashed", "Crashed."))
    assert list(Response.objects.values_list("status", "delivery")) == [("scored", 7.0)]


def test_a_new_refusal_of_a_scored_response_becomes_a_flag(platform):
    queue.reanalyse([make_response(platform, 7.0).pk])
    response = complete(queue.claim(), Notice("music", "Music."))
    assert (response.delivery, response.flagged, [flag["code"] for flag in response.flags]) == (7.0, True, ["music"])


def test_reanalysis_leaves_a_finalised_sittings_weights_alone(platform):
    response = make_response(platform, 7.0)
    finalise(response.sitting)
    queue.reanalyse([response.pk])
    after = complete(queue.claim(), make_scores(3.0), speech_seconds=99)
    assert (after.delivery, after.speech_seconds, after.machine_score.delivery) == (7.0, 10, 3.0)


@pytest.mark.parametrize("was_at_fault", [True, False])
def test_only_a_job_at_fault_loses_its_place(platform, was_at_fault):
    first, second = queue_response(platform), queue_response(platform)
    queue.release(queue.claim(), delay=0, count_attempt=was_at_fault)
    assert queue.claim().response == (second if was_at_fault else first)
