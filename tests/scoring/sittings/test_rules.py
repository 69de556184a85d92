"""Each rule of a sitting, on generated sittings that go through the service's own functions."""

from dataclasses import replace
from itertools import count
from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from prosody_core.errors import Notice
from prosody_core.model.scores import DEFAULT_SCALE, SUBSCORES, Scale, credit_for
from scoring.jobs.queue import reanalyse
from scoring.models import FinalResult, Job, Response, Sitting, TestTaker
from scoring.models.levels import default_levels
from scoring.records import history
from scoring.records.erasure import erase_response, erase_test_taker
from scoring.records.errors import ConflictError
from scoring.records.levels import active_levels, set_levels
from scoring.records.sitting_assembly import RUNNING_ITEMS, assemble_one
from scoring.records.sitting_rules import Item, ItemState, Mark, add_up
from scoring.records.sittings import finalise
from tests.factories import make_failure, make_measurement, make_response, make_scores

on_records = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
ROUNDING = 0.0051

THEIR_DOING = ["silent", "not_speech", "too_little_speech", "not_english", "unintelligible", "off_task", "no_answer"]
FAULTS = ["damaged_audio", "wrong_sample_rate", "no_audio", "failed", "a_code_of_a_later_release"]
ITEMS = ["q1", "q2", "q3", "q4"]

hundredths = st.integers(0, 100).map(lambda number: number / 100)
answers = st.tuples(hundredths.map(lambda share: round(10 * share, 1)), st.just(1.0) | hundredths, st.integers(1, 60))
outcomes = answers | answers | st.sampled_from(THEIR_DOING)
uploads = st.lists(st.tuples(st.sampled_from(ITEMS), outcomes), min_size=1, max_size=5)
weights = st.fixed_dictionaries(dict.fromkeys(ITEMS, st.integers(1, 5)))
people = count()


def upload(platform, person, item, outcome, sitting="exam"):
    """`outcome` is a refusal's code, or an answer's delivery, completeness and seconds."""
    fields = {"test_taker": person, "sitting": sitting, "item": item}
    if outcome == "failed":
        return make_failure(platform, **fields)
    if isinstance(outcome, str):
        return make_response(platform, verdict=Notice(outcome, "Why."), **fields)
    scores = make_scores(outcome[0], completeness=outcome[1])
    return make_response(platform, verdict=scores, measurement=make_measurement(speech_seconds=outcome[2]), **fields)


def sit(platform, uploads, sitting="exam"):
    person = f"person-{next(people)}"
    return [upload(platform, person, item, outcome, sitting) for item, outcome in uploads]


def worth(outcome):
    return 0 if outcome is None or isinstance(outcome, str) else round(outcome[0] * outcome[1], 2)


def read(platform, responses):
    return assemble_one(platform, responses[0].sitting_id)


@on_records
@given(uploads)
def test_each_item_counts_once_by_its_latest_attempt_however_long(platform, uploads):
    sitting = read(platform, responses := sit(platform, uploads))
    assert sitting.figures.credit == pytest.approx(fmean(map(worth, dict(uploads).values())), abs=ROUNDING)
    assert sorted(attempt.pk for row in sitting.items for attempt in row.attempts) == [each.pk for each in responses]


@on_records
@given(uploads, weights)
def test_an_item_that_was_set_and_not_answered_counts_as_the_floor(platform, uploads, weights):
    figures = finalise(sit(platform, uploads)[0].sitting, weights).figures
    expected = fmean([worth(dict(uploads).get(item)) for item in weights], list(weights.values()))
    assert figures.credit == figures.scores["delivery"] == pytest.approx(expected, abs=ROUNDING)


@on_records
@given(st.lists(answers, min_size=2, max_size=3), st.sampled_from([*THEIR_DOING, "skipped", "cut short"]), weights)
def test_doing_less_never_raises_a_finalised_result(platform, answers, less, weights):
    full = list(zip(ITEMS, answers, strict=False))
    delivery, completeness, _ = answers[0]
    instead = {"skipped": [], "cut short": [("q1", (delivery, completeness / 2, 1))]}.get(less, [("q1", less)])
    before, after = (finalise(sit(platform, each)[0].sitting, weights).figures for each in (full, instead + full[1:]))
    assert all(after.scores[name] <= before.scores[name] for name in before.scores)


@st.composite
def marked_items(draw, scale):
    on_scale = hundredths.map(lambda share: round(scale.low + share * (scale.high - scale.low), 2))
    delivery, completeness = draw(on_scale), draw(hundredths)
    scores = {"delivery": delivery} | {name: draw(st.none() | on_scale) for name in SUBSCORES}
    interval = (max(delivery - 1, scale.low), min(delivery + 1, scale.high))
    mark = Mark(scores, credit_for(delivery, completeness, floor=scale.low), completeness, interval, scale)
    return Item("item", ItemState.SCORED, draw(st.integers(1, 9)), mark=mark)


@settings(max_examples=60)
@given(st.data(), st.sampled_from([DEFAULT_SCALE, Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4))]), hundredths)
def test_doing_less_raises_no_figure_on_any_scale_whichever_subscores_are_missing(data, scale, share):
    first, *rest = data.draw(st.lists(marked_items(scale), min_size=1, max_size=5))
    done = first.mark.completeness * share
    shorter = replace(
        first.mark, completeness=done, credit=credit_for(first.mark.scores["delivery"], done, floor=scale.low)
    )
    full, cut, silent = (
        add_up([item, *rest], default_levels, lambda: scale).figures
        for item in (first, replace(first, mark=shorter), replace(first, mark=None, state=ItemState.NO_CREDIT))
    )
    for more, less in ((full, cut), (cut, silent)):
        assert all(value is None or scale.low <= value <= more.scores[name] for name, value in less.scores.items())
        assert less.completeness <= more.completeness
        assert less.level.level <= more.level.level
    assert scale.low <= full.interval[0] <= full.credit <= full.interval[1] <= scale.high


@pytest.mark.parametrize("remedy", ["retake", "retry", "override", "waiver"])
@settings(on_records, max_examples=5)
@given(answer=answers, fault=st.sampled_from(FAULTS))
def test_a_fault_never_counts_and_blocks_finalising_until_it_is_mended(platform, answer, fault, remedy):
    good, faulty = responses = sit(platform, [("q1", answer), ("q2", fault)])
    sitting = read(platform, responses)
    assert (sitting.status, sitting.figures.credit) == ("incomplete", worth(answer))
    assert [(each.item.name, each.notice.code) for each in sitting.problems] == [("q2", faulty.reason_code)]
    with pytest.raises(ConflictError, match=r"no fault of the test-taker: .q2"):
        finalise(good.sitting)

    if remedy == "retake":
        upload(platform, good.test_taker.external_id, "q2", (6.0, 1.0, 10))
    elif remedy == "retry":
        reanalyse([faulty.pk])
        with pytest.raises(ConflictError, match="no result yet"):
            finalise(good.sitting, waive=["q2"])
        assert Job.objects.get(response=faulty).priority == Job.Priority.LIVE
        history.append_score(faulty, make_scores(6.0), DEFAULT_SCALE)
    elif remedy == "override":
        history.override(faulty, {"delivery": 6}, author="kim", reason="I listened.")
    figures = finalise(good.sitting, waive=["q2"] * (remedy == "waiver")).figures
    expected = worth(answer) if remedy == "waiver" else (worth(answer) + 6) / 2
    assert figures.credit == pytest.approx(expected, abs=ROUNDING)


@on_records
@given(uploads, st.sampled_from(FAULTS))
def test_a_spoilt_retake_that_is_waived_changes_nothing(platform, uploads, fault):
    responses, item = sit(platform, uploads), uploads[0][0]
    before = read(platform, responses).figures
    upload(platform, responses[0].test_taker.external_id, item, fault)
    assert finalise(responses[0].sitting, waive=[item]).figures == before


@on_records
@given(uploads, weights, st.lists(st.sampled_from(["rescore", "erase", "new cuts"]), min_size=1, max_size=4))
def test_only_an_override_changes_a_finalised_result(platform, uploads, weights, events):
    *others, last = sit(platform, uploads)
    issued = finalise(last.sitting, weights).figures
    for event in events:
        if event == "rescore":
            history.append_scores({each.pk: make_scores(9.9) for each in (*others, last)}, DEFAULT_SCALE)
        elif event == "erase" and others:
            erase_response(others.pop())
        elif event == "new cuts":
            levels = active_levels(platform).levels
            set_levels(
                platform, [replace(each, name=each.name[::-1], starts_at=each.starts_at * 0.9) for each in levels]
            )
        assert read(platform, [last]).figures == issued

    history.override(last, {"delivery": 3}, author="kim", reason="I listened.")
    credits = {item: worth(dict(uploads).get(item)) for item in weights} | {last.item: 3}
    changed = read(platform, [last]).figures
    assert changed.credit == pytest.approx(fmean(credits.values(), list(weights.values())), abs=ROUNDING)
    assert changed.levels == issued.levels

    erase_test_taker(last.test_taker)
    assert not any(model.objects.exists() for model in (TestTaker, Sitting, Response, FinalResult))


@on_records
@given(st.lists(st.tuples(st.sampled_from(["", "q1"]), outcomes | st.sampled_from(FAULTS)), max_size=5), answers)
def test_a_running_score_is_the_mean_of_what_was_scored(platform, uploads, last):
    uploads = [*uploads, ("", last)]
    scored = {item or index: each for index, (item, each) in enumerate(uploads) if not isinstance(each, str)}
    sitting = read(platform, sit(platform, uploads, sitting=""))
    assert (sitting.status, sitting.problems) == ("running", [])
    assert sitting.figures.credit == pytest.approx(fmean(map(worth, scored.values())), abs=ROUNDING)


@pytest.mark.parametrize("look_back", [200, RUNNING_ITEMS + 1])
def test_a_running_score_follows_a_learner_who_improves(platform, monkeypatch, look_back):
    monkeypatch.setattr("scoring.records.sitting_assembly.RUNNING_RESPONSES", look_back)
    practice = [("", (2.0, 1.0, 10))] * 3 + [("", (8.0, 1.0, 10))] * RUNNING_ITEMS + [("", "silent")] * 2
    sitting = read(platform, sit(platform, practice, sitting=""))
    assert (sitting.figures.credit, sitting.status_counts["scored"]) == (8, RUNNING_ITEMS + 3)
