import re
from uuid import UUID

import pytest
from django.contrib.auth.models import User

from prosody_core.errors import Notice
from prosody_core.ratings.rated import RatingScale
from scoring.console import review
from scoring.console.models import ReviewPolicy
from scoring.console.urls import pages
from scoring.modelling.rated import by_response
from scoring.models import Rating, Response, StoredAnalysis
from scoring.records import history
from scoring.records.erasure import erase_response
from scoring.records.ratings.queries import counted_ratings
from tests.factories import make_measurement, make_rating, make_response, make_scores, queue_response

NOISE = Notice("heavy_noise", "There is heavy noise.")


def with_draw(number, draw):
    """An id whose last three digits, which decide the audit, are `draw`."""
    return UUID(int=number << 12 | draw)


def queued(platform, client):
    return set().union(*review.waiting(platform, client.user).values())


def test_each_reason_queues_its_own_responses(platform, rater):
    wanted = {
        "flagged": make_response(platform, 7.5, id=with_draw(1, 0xFFF), measurement=make_measurement(flags=[NOISE])),
        "uncertain": make_response(platform, id=with_draw(2, 0xFFF), verdict=make_scores(5.5, margin=2.1)),
        "boundary": make_response(platform, 6.41, id=with_draw(3, 0xFFF)),
        "audit": make_response(platform, 7.5, id=with_draw(4, 204)),  # 5% of 4,096 is 205 draws
    }
    make_response(platform, id=with_draw(5, 205), verdict=make_scores(6.39, margin=1.9))
    assert review.waiting(platform, rater.user) == {reason: {response.pk} for reason, response in wanted.items()}

    ReviewPolicy.objects.create(platform=platform, audit_percent=0, boundary_percent=0, uncertain_percent=100)
    assert queued(platform, rater) == {wanted["flagged"].pk}


def test_what_cannot_or_need_not_be_rated_is_not_queued(platform, other_platform, rater, queue_everything):
    queue_response(platform)
    make_response(platform, verdict=Notice("no_speech", "Silence."), measurement=make_measurement(flags=[NOISE]))
    make_response(other_platform)
    Response.objects.filter(pk=make_response(platform).pk).update(audio_name="")
    assert queued(platform, rater) == set()
    assert rater.open("next")["Location"] == rater.url("review")


def test_an_overridden_response_stays_only_in_the_audit(platform, rater):
    flagged = make_measurement(flags=[NOISE])
    audited, other = (make_response(platform, id=with_draw(1, draw), measurement=flagged) for draw in (0, 0xFFF))
    for response in (audited, other):
        history.override(response, {"delivery": 5}, author="admin-a", reason="Heard it.")
    assert queued(platform, rater) == {audited.pk}


def test_an_old_flagged_response_outlasts_the_window(platform, rater, queue_everything, monkeypatch):
    monkeypatch.setattr(review, "WINDOW", 2)
    flagged = make_response(platform, measurement=make_measurement(flags=[NOISE]))
    _, *newest = (make_response(platform).pk for _ in range(3))
    assert queued(platform, rater) == {flagged.pk, *newest}


def test_two_raters_rate_one_response_and_then_it_leaves_the_queue(platform, visitor, queue_everything):
    response = make_response(platform)
    first, second, third = (visitor(f"rater-{name}", "rater") for name in "abc")
    first.rate(response, 6, fluency=5, note="Hesitant.")
    assert [queued(platform, client) for client in (first, second)] == [set(), {response.pk}]
    second.rate(response, 8)
    assert queued(platform, third) == set()
    assert list(response.ratings.order_by("pk").values_list("rater_name", "delivery", "fluency", "note", "blind")) == [
        ("rater-a", 6, 5, "Hesitant.", True),
        ("rater-b", 8, None, "", True),
    ]
    assert platform.responses.get().delivery == 7


def test_skipping_hides_a_response_from_that_rater_only(platform, rater, admin, queue_everything):
    response = make_response(platform)
    rater.send("skip", response.pk)
    assert (queued(platform, rater), queued(platform, admin)) == (set(), {response.pk})
    assert "Put back" in rater.open("review").text
    rater.send("put_back", response.pk)
    assert queued(platform, rater) == {response.pk}
    erase_response(response)
    assert rater.rate(response, 5).status_code == 404


def test_an_admin_can_work_through_one_reason(platform, admin, queue_everything):
    make_response(platform, 7.5)
    flagged = {make_response(platform, measurement=make_measurement(flags=[NOISE])).pk for _ in range(2)}
    url = admin.open("next", reason="flagged")["Location"]
    while "reason" in url:
        url = admin.post(url, {"scale": "0 to 10", "delivery": 5})["Location"]
    assert set(Rating.objects.values_list("response", "queued_for")) == {(pk, "flagged") for pk in flagged}


def test_nothing_a_rater_can_open_depends_on_the_score_until_they_rate(platform, rater, queue_everything):
    response = make_response(platform, 7.5)

    def all_that_is_shown():
        routes = [page for page in pages if set(page.pattern.converters) <= {"response_id"}]
        urls = [rater.url(page.name, *[response.pk] * len(page.pattern.converters)) for page in routes]
        answers = [rater.get(url, query, follow=True) for url in urls for query in ({}, {"reason": "flagged"})]
        answers.append(rater.rate(response, 99))  # the form again, with its error
        return [(each.status_code, re.sub(rb'value="\w{64}"', b"", each.content)) for each in answers]

    before = all_that_is_shown()
    history.append_score(response, make_scores(2.49, margin=3, flags=[NOISE]), response.current_score.scale)
    StoredAnalysis.objects.update(data=None, states={"utterances": []})
    make_rating(response, 3, rater="someone-else")
    assert all_that_is_shown() == before

    rater.rate(response, 5)
    assert "2.49" in rater.open("response", response.pk).text


def evidence(platform):
    return [rated.ratings["delivery"] for rated in by_response(platform, counted_ratings(platform)).values()]


def test_the_last_blind_rating_counts_whatever_follows_it(platform, rater):
    response = make_response(platform)
    rater.rate(response, 5)
    rater.rate(response, 6)
    assert "7.00" not in rater.open("review").text
    assert "7.00" in rater.open("response", response.pk).text
    rater.rate(response, 7)
    make_rating(response, 8, rater="Rater-A")
    given = response.ratings.order_by("pk").values_list("delivery", "blind")
    assert list(given) == [(5, True), (6, True), (7, False), (8, False)]
    assert evidence(platform) == [{"rater-a": 6}]


def test_a_renamed_login_is_one_rater_and_its_old_name_gives_a_newcomer_nothing(platform, visitor, queue_everything):
    response, first = make_response(platform), visitor("kim", "rater")
    first.rate(response, 5, note="private")
    User.objects.filter(pk=first.user.pk).update(username="kim-lee")
    assert queued(platform, first) == set()
    first.rate(response, 6, note="private")
    assert evidence(platform) == [{"kim-lee": 6}]

    second = visitor("kim", "rater")
    assert queued(platform, second) == {response.pk}
    assert second.open("response", response.pk)["Location"] == second.url("rate", response.pk)
    first.user.delete()
    second.rate(response, 8)
    assert all("private" not in second.open(route, response.pk).text for route in ("rate", "response"))
    assert evidence(platform) == [{"kim": 6, "kim (2)": 8}]


def test_a_name_means_the_login_that_has_it_now(platform, visitor):
    first = visitor("kim", "rater")
    first.rate(make_response(platform), 5)
    User.objects.filter(pk=first.user.pk).update(username="kim-lee")
    assert make_rating(make_response(platform), rater="Kim").rater.user == first.user
    second = visitor("kim", "rater")
    assert make_rating(make_response(platform), rater="Kim").rater.user == second.user


def test_a_new_login_does_not_take_over_imported_ratings_under_its_name(platform, visitor):
    response = make_response(platform)
    make_rating(response, rater="kim", note="private")
    assert "private" not in visitor("kim", "rater").open("rate", response.pk).text


@pytest.mark.parametrize("change", ["demoted", "removed", "no longer an operator"])
def test_a_former_admin_is_blind_only_to_later_responses(platform, admin, change):
    earlier, membership = make_response(platform), platform.memberships.get()
    if change == "demoted":
        membership.role = "rater"
        membership.save()
    elif change == "removed":
        membership.delete()
        platform.memberships.create(user=admin.user, role="rater")
    else:
        platform.memberships.update(role="rater")
        User.objects.update(is_superuser=True)
        admin.user.save()
    for response in (earlier, make_response(platform)):
        admin.rate(response, 5)
    assert list(Rating.objects.order_by("pk").values_list("blind", flat=True)) == [False, True]


def test_a_score_that_an_admin_opened_is_remembered(platform, admin, queue_everything):
    response = make_response(platform)
    admin.open("response", response.pk)
    assert queued(platform, admin) == {response.pk}
    platform.memberships.update(role="rater")
    admin.rate(response, 5)
    assert not response.ratings.get().blind


def test_a_rating_records_its_queue_and_the_audit_keeps_its_hard_cases(platform, rater):
    flagged = {"measurement": make_measurement(flags=[NOISE]), "delivery": 7.5}
    wanted = {make_response(platform, id=with_draw(number, 0), **flagged).pk: "audit" for number in range(6)}
    wanted[make_response(platform, id=with_draw(9, 0xFFF), **flagged).pk] = "flagged"
    url = rater.open("next")["Location"]
    while "reason" in url:
        url = rater.post(url, {"scale": "0 to 10", "delivery": 5})["Location"]
    assert dict(Rating.objects.values_list("response", "queued_for")) == wanted


def test_a_page_left_open_over_a_change_of_scale_can_be_sent_again(platform, rater):
    response = make_response(platform)
    make_rating(response, 2, scale_low=1, scale_high=6)
    platform.set_rating_scale(RatingScale.parse("cefr"))
    page = rater.rate(response, 5, note="Kept.")
    form = page.context["form"]
    assert "The scale is now CEFR A1 to C2" in page.text and ">B2</button>" in page.text
    assert (form["delivery"].value(), form["note"].value()) == (None, "Kept.")
    rater.rate(response, 4, pronunciation=5, scale=form["scale"].value())
    assert evidence(platform) == [{"rater-a": 4}]  # The earlier 2 of 6 was not a CEFR level.
    assert "pronunciation</span>&nbsp;C1" in rater.open("review").text


def test_an_admins_rating_is_never_blind(platform, admin):
    response = make_response(platform)
    assert "7.00" not in admin.open("rate", response.pk).text
    admin.rate(response, 5)
    assert not response.ratings.get().blind


def test_a_rater_never_learns_who_spoke_or_what_others_said(platform, rater):
    private = {"test_taker": "private-1", "sitting": "private-2", "groups": {"l1": "private-3"}}
    response = make_response(platform, metadata={"name": "private-4"}, **private)
    make_rating(response, rater="private-5")
    rater.rate(response, 5)
    history.override(response, {"delivery": 5}, author="admin-a", reason="Checked with private-1.")
    for page in (rater.open("response", response.pk), rater.open("rate", response.pk), rater.open("review")):
        assert page.status_code == 200 and "private-" not in page.text


@pytest.mark.parametrize(
    "fields", [{"delivery": ""}, {"delivery": 9.5}, {"delivery": 6.3}, {"rhythm": "nan"}, {"scale": "0 to 10"}]
)
def test_a_rating_must_be_a_point_of_the_scale_that_was_shown(platform, rater, fields):
    platform.rating_high, platform.rating_step = 9, 0.5
    platform.save()
    response, good = make_response(platform), {"scale": "0 to 9", "delivery": 6.5}
    assert rater.rate(response, **good | fields).context["form"].errors
    assert not response.ratings.exists()
    rater.rate(response, **good)
    assert (response.ratings.get().delivery, response.ratings.get().scale_high) == (6.5, 9)
