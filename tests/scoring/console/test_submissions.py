"""Forms that are sent twice, sent after a login has ended, or sent from a page that is out of date."""

from io import BytesIO

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client

from scoring.console.models import ReviewPolicy
from scoring.models import Platform, Score
from tests.factories import make_response, wav_bytes

PASSWORD = "a long new password"
SAME_SITE = {"Origin": "http://testserver"}


@pytest.fixture
def token(admin, inputs):
    return lambda: {"csrfmiddlewaretoken": inputs(admin.open("team"))["csrfmiddlewaretoken"]}


@pytest.fixture
def actions(platform, admin):
    """For each action: its address, its fields, and the rows that it adds."""
    response = make_response(platform)
    override = {"scale": "0 to 10", "delivery": 3, "reason": "Why"}
    return {
        "upload": (
            admin.url("try"),
            lambda: {"audio": BytesIO(wav_bytes()), "test_taker": "trial"},
            platform.responses.exclude(pk=response.pk),
        ),
        "override": (admin.url("override", response.pk), lambda: override, Score.objects.filter(kind="override")),
        "key": (admin.url("issue_key"), dict, platform.keys),
        "endpoint": (admin.url("add_webhook"), lambda: {"url": "https://example.invalid/"}, platform.webhooks),
        "model": (admin.url("models"), lambda: {"name": ""}, platform.runs),
    }


@pytest.mark.parametrize("action", ["upload", "override", "key", "endpoint", "model"])
def test_a_form_acts_once_however_often_it_is_sent(platform, admin, actions, token, action):
    (url, fields, rows), page = actions[action], token()
    first = admin.post(url, fields() | page)
    platform.runs.update(status="done")
    again = admin.post(url, fields() | page, follow=True)
    assert rows.count() == 1 and "had already been sent" in again.text
    assert again.redirect_chain[0][0] == (first.get("Location") or admin.url("integration"))
    admin.post(url, fields() | token())
    assert rows.count() == 2


def test_both_clicks_of_a_double_click_end_on_the_one_result(admin, actions, token, together):
    (url, fields, rows), page, twin = actions["upload"], token(), Client()
    twin.cookies = admin.cookies
    first, second = together(lambda: admin.post(url, fields() | page), lambda: twin.post(url, fields() | page))
    assert first["Location"] == second["Location"] == admin.url("response", rows.get().pk)
    assert rows.get().open_audio().read() == wav_bytes()


def test_other_content_from_the_same_page_is_another_form(admin, actions, token):
    (url, fields, rows), page = actions["upload"], token()
    for hertz in (200, 300):
        admin.post(url, fields() | page | {"audio": BytesIO(wav_bytes(hertz=hertz))})
    assert rows.count() == 2


def test_a_refused_form_shows_its_errors_each_time(admin, token):
    fields = {"url": "nonsense"} | token()
    assert all(admin.post(admin.url("add_webhook"), fields).context["form"].errors for _ in range(2))


def test_what_was_typed_survives_logging_in_again(admin, actions, inputs):
    url, fields, rows = actions["override"]
    admin.user.set_password(PASSWORD)
    admin.user.save()  # This ends the login.
    login = admin.post(url, fields(), follow=True)
    offer = admin.post("/admin/login/", inputs(login) | {"username": "admin-a", "password": PASSWORD}, follow=True)
    assert (offer.status_code, offer.context["action"], rows.count()) == (200, url, 0)
    reloaded = admin.get(offer.wsgi_request.path)
    admin.post(url, inputs(reloaded))
    assert (rows.get().reason, admin.get(offer.wsgi_request.path).status_code) == ("Why", 302)
    assert admin.session.get_expiry_age() > 24 * 3600


def test_a_password_is_never_kept(admin, client):
    client.post(admin.url("team"), {"username": "typed", "password1": PASSWORD, "password2": PASSWORD})
    kept = str([session.get_decoded() for session in Session.objects.all()])
    assert "typed" in kept and PASSWORD not in kept


def test_an_old_token_keeps_our_own_form_and_no_other_sites(admin, actions, token):
    (url, fields, rows), page = actions["override"], token()
    admin.cookies["csrftoken"], admin.handler.enforce_csrf_checks = "n" * 32, True
    assert admin.post(url, fields() | page, headers={"Origin": "https://other.example"}).status_code == 403
    assert admin.post(url, fields() | page, headers=SAME_SITE, follow=True).context["title"] == "Not sent yet"
    assert not rows.exists()


def test_the_address_of_a_forms_result_leads_back_to_its_page(admin):
    answer = admin.get(admin.url("revoke_key", 1), headers={"Accept": "text/html"}, follow=True)
    assert answer.context["title"] == "Keys and webhooks"


def test_a_stale_settings_page_keeps_anothers_change(platform, admin, inputs):
    mine, theirs = (inputs(admin.open("settings")) for _ in range(2))
    admin.send("settings", **theirs | {"rating_high": 4, "audit_percent": 20, "min_speech_seconds": 3})
    assert "are saved" in admin.send("settings", **mine | {"ratings_wanted": 3}).text
    saved, policy = Platform.objects.get(), ReviewPolicy.of(platform)
    assert (saved.rating_high, saved.min_speech_seconds, policy.audit_percent, policy.ratings_wanted) == (4, 3, 20, 3)

    asked = admin.send("settings", **mine | {"rating_high": 6})
    assert "since changed this to “4" in asked.text and Platform.objects.get().rating_high == 4
    admin.send("settings", **inputs(asked))
    assert (Platform.objects.get().rating_high, ReviewPolicy.of(platform).ratings_wanted) == (6, 3)


def test_a_stale_page_neither_lets_a_login_back_in_nor_restores_its_role(operator, admin, inputs):
    url = f"/admin/auth/user/{admin.user.pk}/change/"
    stale = inputs(operator.get(url))
    User.objects.filter(pk=admin.user.pk).update(is_active=False)
    admin.user.memberships.update(role="rater")
    operator.post(url, stale | {"email": "a@example.org"})
    user = User.objects.get(pk=admin.user.pk)
    assert (user.email, user.is_active, user.memberships.get().role) == ("a@example.org", False, "rater")

    user.memberships.all().delete()
    assert operator.post(url, stale).status_code in (200, 302)
    assert not user.memberships.exists()
