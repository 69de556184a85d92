import json
from dataclasses import replace
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from prosody_core.errors import InputError
from prosody_core.model.model import default_model
from prosody_core.model.scoring import score_features
from prosody_core.ratings.rated import RatingScale
from scoring.modelling import runs, tasks
from scoring.modelling.activation import activate, roll_back
from scoring.modelling.comparison import compare
from scoring.modelling.evidence import model_evidence, quick_agreement, stored_evidence
from scoring.modelling.training import store_model
from scoring.models import Rating, Score, StoredFeatures
from scoring.records import history
from scoring.records.erasure import erase_test_taker
from tests.factories import make_rating, make_response


@pytest.fixture
def add_rated(platform, sample_measurement, graded_features):
    """Adds 30 responses by 10 test-takers, scored by the active model and rated from 1 to 4."""
    platform.rating_low, platform.rating_high = 1, 4
    platform.save()

    def add(prefix="secret", *, people=10, shift=0, **fields):
        model, responses = platform.load_model(), []
        for number, (features, rating) in enumerate(graded_features):
            response = make_response(
                platform,
                measurement=replace(sample_measurement, features=features),
                verdict=score_features(features, model),
                scale=model.scale,
                test_taker=f"{prefix}-{number % people}",
                groups={"l1": "ab"[number % 2]},
            )
            make_rating(response, rating + shift, **{"scale_low": 1, "scale_high": 4} | fields)
            responses.append(response)
        return responses

    return add


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


def shifted(platform, name, points=0):
    model = default_model()
    delivery = replace(model.delivery, typical=model.delivery.typical + points)
    return store_model(platform, replace(model, name=name, delivery=delivery), None)


def test_from_ratings_to_new_scores(platform, other_platform, add_rated, graded_features):
    responses = add_rated()
    make_rating(responses[0], 10, rater="on another scale")
    make_rating(make_response(other_platform), 4, scale_low=1, scale_high=4)

    training = runs.start_training(platform)
    tasks.resume_runs()
    training.refresh_from_db()
    assert (training.status, training.report) == ("done", {"model": "own-1"})
    stored = platform.stored_models.get()
    evidence = stored_evidence(stored).scores["delivery"]
    assert (evidence.responses.count, evidence.test_takers.count, evidence.responses.rated_twice) == (30, 10, 0)
    assert evidence.responses.statistics["kappa"].value > 0.8
    assert "secret" not in json.dumps(stored.evidence) + stored.load().to_json().decode()
    assert platform.load_model() is default_model()

    [comparison] = compare(platform, stored).parts
    assert (comparison.compared, comparison.same_scale, comparison.mean_change) == (30, False, None)
    assert "The scale changes" in run("models", "Acme", "compare", "own-1")
    assert "own-1  1 to 4  (active)" in run("models", "Acme", "activate", "own-1")
    assert "30 of them moved to another scale" in run("rescore", "--platform=Acme")
    scores = list(platform.responses.order_by("pk").values_list("delivery", "level"))
    assert [delivery for delivery, _ in scores] == pytest.approx([rating for _, rating in graded_features], abs=0.8)
    promised = [sum(column) for column in zip(*comparison.moves, strict=True)]
    assert promised == [sum(level == wanted for _, level in scores) for wanted in (1, 2, 3, 4)]


def test_a_model_is_tested_only_on_enough_test_takers_that_it_was_not_fitted_on(platform, add_rated):
    trained_on = add_rated(people=30)
    before = quick_agreement(platform)
    assert (before["responses"], before["kappa"]) == (30, None)
    assert "only statistics that do not depend on the scale" in run("evaluate", "--platform=Acme")

    run("train", "--platform=Acme", "--name=spring")
    stored = platform.stored_models.get()
    activate(platform, stored)
    Rating.objects.all().delete()
    for response in trained_on:
        make_rating(response, 2, scale_low=1, scale_high=4)
    assert "(responses: 0, test-takers: 0)" in model_evidence(platform, stored).method

    add_rated("few", people=3)
    assert (model_evidence(platform, stored).basis, quick_agreement(platform)) == ("training", None)
    assert (
        "unsure until they cover 30 responses by 20 test-takers (responses: 30, test-takers: 3)"
        in model_evidence(platform, stored, "all").method
    )

    fresh = add_rated("new", people=20)
    Rating.objects.filter(response=fresh[0]).update(source="console")
    evidence = model_evidence(platform, stored)
    assert (evidence.basis, evidence.rated, evidence.method[-15:]) == ("all", 60, "flatters it: 1.")
    found, quick = evidence.scores["delivery"].responses, quick_agreement(platform)
    assert [group.value for group in found.subgroups] == ["a", "b"]
    assert (quick["r"], quick["exact"]) == pytest.approx((found.statistics["r"].value, found.statistics["exact"].value))
    assert "cross-validation" in run("evaluate", "--platform=Acme", "--basis=training")

    erase_test_taker(platform.test_takers.get(external_id="secret-0"))
    assert model_evidence(platform, stored) == evidence


def test_the_headline_comes_from_the_audit_once_there_is_enough_of_it(platform, add_rated):
    for response in add_rated("hard", people=30, queued_for="boundary"):
        make_rating(response, 2, scale_low=1, scale_high=4, queued_for="boundary")
    evidence = model_evidence(platform, None)
    assert evidence.basis == "all" and "near a boundary 30. The queue picks hard cases" in evidence.method

    add_rated("drawn", people=30, queued_for="audit")
    evidence, quick = model_evidence(platform, None), quick_agreement(platform)
    assert (evidence.basis, evidence.rated, quick["responses"], quick["is_audit"]) == ("audit", 30, 30, True)
    assert quick["r"] > 0.9 > model_evidence(platform, None, "all").scores["delivery"].responses.statistics["r"].value


def test_cefr_ratings_give_a_model_that_reports_cefr_levels(platform, add_rated):
    platform.set_rating_scale(RatingScale.parse("cefr"))
    add_rated(shift=1, scale_high=6, scale_name="cefr")
    assert "The rating scale is CEFR A1 to C2" in run("train", "--platform=Acme")
    assert platform.stored_models.get().load().scale.names == ("A1", "A2", "B1", "B2", "C1", "C2")


def test_responses_with_outdated_features_are_left_out_and_reported(platform, add_rated):
    def make_outdated(responses):
        for stored in StoredFeatures.objects.filter(pk__in=[response.pk for response in responses]):
            stored.data = replace(stored.load(), version=0).to_bytes()
            stored.save()

    responses = add_rated()
    make_outdated(responses[:4])
    for command in ("evaluate", "train"):
        assert "an earlier release measured them: 4. Rescoring" in run(command, "--platform=Acme")
    assert platform.stored_models.get().load().training["responses"] == 26
    make_outdated(responses[4:])
    with pytest.raises(CommandError, match=r"There are 0.*an earlier release measured them: 30"):
        run("train", "--platform=Acme")


def test_training_without_enough_ratings_says_so(platform):
    training = runs.start_training(platform)
    tasks.resume_runs()
    training.refresh_from_db()
    assert training.status == "failed"
    assert "There are 0" in training.report["error"]
    with pytest.raises(CommandError, match="No response has both"):
        run("evaluate", "--platform=Acme")


@pytest.mark.parametrize("name", ["default-2", "taken", "<b>", "x" * 101])
def test_names_that_cannot_be_used(platform, name):
    shifted(platform, "taken")
    with pytest.raises(InputError):
        runs.start_training(platform, name=name)


def test_a_comparison_on_one_scale(platform, add_rated):
    responses = add_rated()
    history.override(responses[0], {"delivery": 5}, author="kim", reason="heard it")
    StoredFeatures.objects.filter(pk=responses[1].pk).delete()
    scores = Score.objects.count()
    found = compare(platform, shifted(platform, "harsh", -2))
    assert (found.total, found.held, found.incompatible, found.compared) == (30, 1, 1, 28)
    [found] = found.parts
    assert (found.mean_change, found.mean_absolute_change) == pytest.approx((-2, 2), abs=0.15)
    assert (found.up, found.down + found.unchanged) == (0, 28)
    assert found.down >= 20
    assert compare(platform, None, newest=5).parts[0].unchanged == 5
    assert Score.objects.count() == scores


def test_one_upload_on_a_new_scale_does_not_hide_the_other_responses(platform, add_rated, sample_measurement):
    add_rated()
    run("train", "--platform=Acme")
    stored = platform.stored_models.get()
    activate(platform, stored)
    model = platform.load_model()
    verdict = score_features(sample_measurement.features, model)
    make_response(platform, measurement=sample_measurement, verdict=verdict, scale=model.scale)
    found = compare(platform, stored)
    assert (found.compared, found.incompatible) == (31, 0)
    assert [(part.compared, part.same_scale) for part in found.parts] == [(30, False), (1, True)]


def test_rolling_back_walks_back_through_the_activations(platform, other_platform, admin_user):
    first, second = shifted(platform, "first"), shifted(platform, "second")
    activate(platform, first), activate(platform, second, user=admin_user)
    with pytest.raises(InputError, match="already active"):
        activate(platform, second)
    with pytest.raises(InputError, match="another platform"):
        activate(other_platform, first)
    assert (roll_back(platform).author, platform.active_model) == (admin_user.username, first)
    assert (roll_back(platform).model, platform.active_model) == (first, None)
    with pytest.raises(InputError, match="no activation"):
        roll_back(platform)


def test_a_model_for_other_features_cannot_be_activated(platform):
    with pytest.raises(InputError, match="earlier release"):
        activate(platform, store_model(platform, replace(default_model(), name="old", features_version=0), None))


def test_a_model_moves_between_platforms_as_a_file(platform, other_platform, tmp_path):
    stored = shifted(platform, "harsh", -2)
    (tmp_path / "harsh.json").write_text(run("models", "Acme", "export", "harsh"))
    assert "harsh  0 to 10" in run("models", "Rival", "add", str(tmp_path / "harsh.json"))
    assert other_platform.stored_models.get().load().to_json() == stored.load().to_json()
