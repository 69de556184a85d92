import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from prosody_core.errors import Notice
from prosody_core.model import model as model_module
from prosody_core.model.model import default_model
from prosody_core.model.scoring import MIN_SPEECH_SECONDS, score_features
from prosody_core.result import Measurement, Result
from prosody_core.versions import FEATURES_VERSION
from scoring.jobs import results
from scoring.modelling import outdated, rescoring, runs, tasks
from scoring.modelling.activation import activate, roll_back
from scoring.modelling.models import Run, SettledResponse
from scoring.modelling.outdated import Selection
from scoring.modelling.training import store_model
from scoring.models import Job, Response, Score, StoredAnalysis, StoredFeatures, WebhookDelivery, WebhookEndpoint
from scoring.records import history, sittings
from scoring.records.erasure import erase_response
from scoring.records.levels import active_levels, set_levels
from tests.factories import make_response
from tests.scoring.modelling.helpers import models_in_history, own_model, rescore


@pytest.fixture
def delivery(sample_measurement):
    return score_features(sample_measurement.features, default_model()).values["delivery"]


def forget_mean_frame(response):
    """Leave the analysis as version 1 stored it."""
    analysis = replace(response.load_measurement().analysis, mean_frame=None)
    StoredAnalysis.objects.filter(pk=response.pk).update(data=analysis.to_bytes())


def outdate_features(response, *, remakeable):
    old = replace(response.stored_features.load(), version=0)
    StoredFeatures.objects.filter(pk=response.pk).update(version=0, data=old.to_bytes())
    if not remakeable:
        forget_mean_frame(response)


def test_it_appends_tells_the_platform_and_then_has_nothing_to_do(platform, add, delivery):
    response = add()
    WebhookEndpoint.objects.create(platform=platform, url="https://example.org/hook")
    report = rescore()
    response.refresh_from_db()
    assert (response.delivery, models_in_history(response)) == (delivery, ["test-1", default_model().name])
    assert "1 of them moved up a level" in report
    assert f"Mean absolute change in delivery: {delivery - 1:.2f}" in report
    message = json.loads(WebhookDelivery.objects.get().payload)
    assert (message["type"], message["data"]["scores"]["delivery"]) == ("response.rescored", delivery)

    assert "Nothing was out of date" in rescore()
    assert (Score.objects.count(), WebhookDelivery.objects.count(), Job.objects.count()) == (2, 1, 0)


def test_a_dry_run_reports_the_same_and_changes_nothing(add):
    add(), add()
    Response.objects.filter(pk=add().pk).update(analysis_version=0)
    assert "2 would be rescored" in rescore("--dry-run")
    assert (Score.objects.count(), Job.objects.count()) == (3, 0)
    rescore()
    dry, real = Run.objects.order_by("pk")
    assert dry.report == real.report


def test_overrides_and_finalised_sittings_only_record_the_new_score(add):
    overridden, finalised = add(), add(test_taker="bo")
    history.override(overridden, {"delivery": 3}, author="kim", reason="heard it")
    sittings.finalise(finalised.sitting)
    assert "2 given a new score in their history only" in rescore()
    assert list(Response.objects.order_by("pk").values_list("delivery", flat=True)) == [3, 1]
    assert models_in_history(finalised) == ["test-1", default_model().name]
    assert "Nothing was out of date" in rescore()


def test_filters(platform, other_platform, add):
    wanted = add(item="q1", test_taker="bo")
    add(item="q2", test_taker="bo"), add(item="q1"), add(other_platform, item="q1", test_taker="bo")
    for days in (-1, 1):
        moved = wanted.created_at + timedelta(days)
        Response.objects.filter(pk=add(item="q1", test_taker="bo").pk).update(created_at=moved)
    day = wanted.created_at.date()
    rescore("--platform=Acme", "--item=q1", "--test-taker=bo", f"--since={day}", f"--until={day}")
    assert list(Response.objects.exclude(machine_model="test-1")) == [wanted]
    assert "bo" not in json.dumps(Run.objects.get().options)


def test_an_earlier_analysis_is_redone_from_audio_where_there_is_any(add, delivery):
    with_audio, features_fit, features_unfit = add(), add(), add()
    Response.objects.update(analysis_version=0)
    Response.objects.exclude(pk=with_audio.pk).update(audio_name="")
    outdate_features(features_unfit, remakeable=False)
    report = rescore()
    assert list(Job.objects.values_list("response", "priority")) == [(with_audio.pk, Job.Priority.BATCH)]
    assert list(Response.objects.order_by("pk").values_list("delivery", flat=True)) == [1, delivery, 1]
    assert "1 left with their old score: the audio is gone" in report

    report = rescore()
    assert "Nothing was out of date" in report
    assert "Passed over: 2 with an old score" in report
    assert (Job.objects.count(), len(models_in_history(features_fit))) == (1, 2)


@pytest.mark.parametrize("audio_name", ["kept.wav", ""])
def test_old_features_are_made_again_from_the_stored_analysis(add, sample_measurement, delivery, audio_name):
    response = add()
    outdate_features(response, remakeable=True)
    Response.objects.update(audio_name=audio_name, machine_model=default_model().name, speech_seconds=1)
    assert "1 would be rescored without their audio" in rescore("--dry-run")
    assert StoredFeatures.objects.get().version == 0

    rescore()
    response = Response.objects.get()
    assert (response.delivery, Job.objects.count()) == (pytest.approx(delivery, abs=0.02), 0)
    assert response.speech_seconds == round(sample_measurement.features.speech_seconds, 2)
    assert response.stored_features.version == response.stored_features.load().version == FEATURES_VERSION
    assert rescore().endswith("Nothing was out of date.\n")


def test_a_model_reads_later_features_but_not_earlier_ones(platform, add, sample_measurement, monkeypatch):
    """As after an upgrade, for a response whose audio is gone and whose analysis cannot give new features."""
    response, present = add(), default_model()
    forget_mean_frame(response)
    Response.objects.update(audio_name="")
    activate(platform, own_model(platform))
    for module in (rescoring, outdated, model_module):
        monkeypatch.setattr(module, "FEATURES_VERSION", FEATURES_VERSION + 1)
    assert present.apply(replace(sample_measurement.features, version=FEATURES_VERSION + 1))
    assert "1 rescored" in rescore()
    assert "Nothing was out of date" in rescore()

    platform.active_model = store_model(
        platform, replace(present, name="new", features_version=FEATURES_VERSION + 1), None
    )
    platform.save()
    assert "1 left with their old score: the audio is gone" in rescore()
    assert "Nothing was out of date" in rescore()
    assert models_in_history(response) == ["test-1", "own-1"]


@pytest.mark.parametrize("seconds", [0.3, MIN_SPEECH_SECONDS - 0.001])
def test_a_clip_that_is_too_short_for_any_model_does_not_stay_out_of_date(platform, sample_measurement, seconds):
    short = replace(sample_measurement, features=replace(sample_measurement.features, speech_seconds=seconds))
    make_response(platform, measurement=short, verdict=Notice("too_little_speech", "Say more."))
    assert ("1 left without a score" if seconds > 0.3 else "Nothing was out of date") in rescore()
    assert rescore().endswith("Nothing was out of date.\n")


@pytest.mark.parametrize("ending", ["refused", "failed"])
def test_audio_that_gives_no_new_score_is_analysed_only_once(platform, add, ending):
    response = add()
    outdate_features(response, remakeable=False)
    Response.objects.update(analysis_version=0)
    StoredAnalysis.objects.update(version=0)
    rescore()
    reason = Notice("no_speech", "Nothing.")
    if ending == "refused":
        results.complete(Job.objects.get(), Result(Measurement(refusal=reason), reason), default_model().scale)
    else:
        results.fail(Job.objects.get(), reason)
    assert "Nothing was out of date" in rescore()
    assert (Job.objects.count(), Response.objects.get().delivery) == (0, 1)

    rescore("--retry-failed")
    assert Job.objects.count() == (ending == "failed")


def test_a_settled_response_follows_an_activation_and_a_rollback_and_can_be_erased(platform, add):
    response = add()
    Response.objects.update(analysis_version=0, audio_name="")
    rescore()
    activate(platform, own_model(platform))
    rescore()
    roll_back(platform)
    rescore()
    assert models_in_history(response) == ["test-1", default_model().name, "own-1", default_model().name]
    erase_response(response)
    assert not SettledResponse.objects.exists()


def test_edited_levels_reach_stored_scores_once(platform, add):
    for response in (add(), add()):
        Response.objects.filter(pk=response.pk).update(audio_name="")
    Response.objects.filter(pk=response.pk).update(analysis_version=0)
    rescore()
    set_levels(platform, [replace(level, name=f"Grade {level.name}") for level in active_levels(platform).levels])
    assert "2 rescored" in rescore()
    assert all(response.current_score.level_name.startswith("Grade") for response in Response.objects.all())
    assert "Nothing was out of date" in rescore()


def test_the_reports_counts_add_up(platform, add, sample_measurement, delivery):
    add(), add(verdict=Notice("too_little_speech", "Say more."))
    make_response(platform, delivery, measurement=sample_measurement)
    history.override(add(), {"delivery": 3}, author="kim", reason="heard it")
    Response.objects.filter(pk=add().pk).update(analysis_version=0)
    for unfit in (add(), add(verdict=Notice("too_little_speech", "Say more."))):
        outdate_features(unfit, remakeable=False)
        Response.objects.filter(pk=unfit.pk).update(audio_name="")
    report = rescore()
    assert f"Out of date for {default_model().name}: 7." in report
    assert [int(count) for count in re.findall(r"^  (\d+) ", report, re.MULTILINE)] == [3, 1, 1, 1, 1]
    assert re.findall(r"(\d+) of them (\w+)", report) == [("1", "moved"), ("1", "kept"), ("1", "had")]


def test_a_new_score_keeps_the_answers_completeness_and_credit(platform, sample_measurement, delivery):
    half = replace(sample_measurement, features=replace(sample_measurement.features, completeness=0.5))
    make_response(platform, 1.0, measurement=half)
    rescore()
    score = Response.objects.get().current_score
    assert (score.completeness, score.credit) == (0.5, score_features(half.features, default_model()).credit)
    assert score.credit < delivery


def test_the_minimum_of_speech_admits_old_responses_but_never_withdraws_a_score(platform, add, delivery):
    scored, too_short = add(), add(verdict=Notice("too_little_speech", "Say more."))
    platform.min_speech_seconds = 600
    platform.save()
    rescore()
    assert (len(models_in_history(scored)), models_in_history(too_short)) == (2, [])
    assert "Nothing was out of date" in rescore()

    platform.min_speech_seconds = None
    platform.save()
    assert "1 of them had no score before" in rescore()
    too_short.refresh_from_db()
    assert (too_short.status, too_short.delivery) == ("scored", delivery)


def test_failed_responses_are_retried_only_on_request(platform, add):
    Response.objects.filter(pk=add(verdict=Notice("x", "")).pk).update(status="failed", analysis_version=None)
    StoredFeatures.objects.all().delete()
    rescore()
    assert not Job.objects.exists()
    rescore("--retry-failed")
    assert Job.objects.count() == 1


def test_a_damaged_row_is_reported_and_holds_up_no_other(add):
    damaged, sound = add(), add()
    StoredFeatures.objects.filter(pk=damaged.pk).update(data=b"junk")
    with pytest.raises(CommandError, match="Not everything"):
        rescore()
    assert (Run.objects.get().report["faults"], len(models_in_history(sound))) == (1, 2)


def test_the_nightly_job_uses_each_platforms_own_model_and_follows_a_rollback(platform, other_platform, add):
    ours, theirs = add(), add(other_platform)
    activate(platform, own_model(platform))
    for _ in range(2):
        tasks.nightly_rescore()
    tasks.resume_runs()
    assert list(Run.objects.values_list("status", flat=True)) == ["done", "done"]
    assert models_in_history(theirs) == ["test-1", default_model().name]

    roll_back(platform)
    rescore()
    assert models_in_history(ours) == ["test-1", "own-1", default_model().name]


def test_the_queries_do_not_grow_within_a_batch(platform, other_platform, add):
    def queries(owner, responses):
        for _ in range(responses):
            add(owner)
        with CaptureQueriesContext(connection) as captured:
            runs.carry_out(runs.claim_new_rescore(owner, Selection(), dry_run=False))
        return len(captured)

    assert queries(platform, 1) == queries(other_platform, 12)
