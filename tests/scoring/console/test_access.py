"""Every route is walked, so a new one is covered as soon as it exists."""

import re
from dataclasses import replace

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.urls import reverse

from prosody_core.model.model import default_model
from scoring.console.site import site
from scoring.console.urls import operator_pages, pages, urlpatterns
from scoring.models import ApiKey
from scoring.records.ratings.files import read_ratings_file
from scoring.records.ratings.imports import hold_import
from tests.factories import make_rating, make_response

RATERS_ROUTES = {"overview", "response", "audio", "review", "next", "rate", "skip", "put_back"}
# Enough for any view to act, if it were reached.
FIELDS = {"scale": "0 to 10", "delivery": 3, "reason": "Why", "role": "admin", "url": "https://example.invalid/"}


def furnish(platform, sample_measurement):
    """One record of each kind that a route can name."""
    endpoint = platform.webhooks.create(url=f"https://{platform.name}.invalid/")
    response = make_response(platform, test_taker=f"taker-of-{platform.name}", measurement=sample_measurement)
    ratings = f"response,rater,rating\n{response.pk},rater-of-{platform.name},5\n"
    ApiKey.issue(platform)
    model = replace(default_model(), name=f"model-of-{platform.name}")
    return {
        "platform_id": platform.pk,
        "response_id": response.pk,
        "test_taker_id": response.test_taker_id,
        "sitting_id": response.sitting_id,
        "rating_id": make_rating(response, rater=f"rater-of-{platform.name}").pk,
        "import_id": hold_import(platform, read_ratings_file(platform, ratings.encode()), author="").pk,
        "model_id": platform.stored_models.create(name=model.name, data=model.to_json()).pk,
        "run_id": platform.runs.create(kind="rescore", status="done", author=f"author-of-{platform.name}").pk,
        "key_id": platform.keys.get().pk,
        "endpoint_id": endpoint.pk,
        "delivery_id": endpoint.deliveries.get().pk,
        "former_id": platform.former_memberships.create(user=User.objects.create_user(f"ex-of-{platform.name}")).pk,
        "membership_id": platform.memberships.create(user=User.objects.create_user(f"user-of-{platform.name}")).pk,
    }


@pytest.fixture
def ours(platform, sample_measurement):
    return furnish(platform, sample_measurement)


@pytest.fixture
def theirs(other_platform, sample_measurement):
    return furnish(other_platform, sample_measurement)


def address(page, ids):
    return reverse(
        f"console:{page.name}", kwargs={name: ids[name] for name in ("platform_id", *page.pattern.converters)}
    )


def statuses(client, url):
    return {client.get(url).status_code, client.post(url, FIELDS).status_code}


def everything_stored():
    return {model: list(model.objects.order_by("pk").values()) for model in apps.get_models()}


def test_the_walk_covers_the_whole_console():
    names = [getattr(entry, "namespace", None) or entry.name for entry in urlpatterns]
    assert names == [
        "console",
        "operator",
        "unsent",
        "admin",
    ]
    assert [route.name for route in site.get_urls()] == ["index", "login", "logout", "password_change"]
    assert urlpatterns[0].url_patterns == pages


def test_an_admin_reaches_every_route_of_their_platform_and_sees_nothing_of_another(admin, ours, theirs):
    for page in pages:
        answer = admin.get(address(page, ours))
        assert answer.status_code in (200, 302, 405), page
        assert "no-store" in answer["Cache-Control"], page
        assert b"rival" not in answer.getvalue().lower(), page


@pytest.mark.parametrize("role", ["admin", "rater", None])
def test_another_platform_does_not_exist(visitor, theirs, role):
    client = visitor("someone", role)
    before = everything_stored()
    for page in pages:
        assert statuses(client, address(page, theirs)) == {404}, page
    assert everything_stored() == before


def test_another_platforms_record_does_not_exist_under_ours(admin, ours, theirs):
    before = everything_stored()
    for page in pages:
        for name in page.pattern.converters:
            assert statuses(admin, address(page, ours | {name: theirs[name]})) - {405} == {404}, (page, name)
    assert everything_stored() == before


def test_a_rater_is_kept_to_rating_even_as_another_platforms_admin(rater, ours, other_platform):
    other_platform.memberships.create(user=rater.user, role="admin")
    before = everything_stored()
    for page in pages:
        if page.name not in RATERS_ROUTES:
            assert statuses(rater, address(page, ours)) == {403}, page
    assert everything_stored() == before
    for page in pages:
        if page.name in RATERS_ROUTES:
            assert statuses(rater, address(page, ours)) <= {200, 302, 405}, page


@pytest.mark.parametrize("who", ["nobody", "an API key", "a deactivated admin"])
def test_every_route_needs_a_login(admin, ours, platform, who):
    User.objects.filter(pk=admin.user.pk).update(is_active=False)
    keyed = Client(headers={"Authorization": f"Bearer {ApiKey.issue(platform)}"})
    client = {"nobody": Client(), "an API key": keyed, "a deactivated admin": admin}[who]
    for page in pages:
        for answer in (client.get(address(page, ours)), client.post(address(page, ours), FIELDS)):
            assert answer["Location"].startswith("/admin/login/?"), page


def test_every_route_refuses_a_post_from_another_site(admin, ours):
    admin.handler.enforce_csrf_checks = True
    assert {admin.post(address(page, ours), FIELDS).status_code for page in pages} == {403}


def test_opening_a_page_changes_nothing(admin, ours):
    admin.open("response", ours["response_id"])  # The first time, it notes that they have seen the score.
    before = everything_stored()
    for page in pages:
        admin.get(address(page, ours))
    assert everything_stored() == before


def test_the_operators_pages_are_closed_to_admins_whatever_their_permissions(admin, operator, platform):
    admin.user.user_permissions.set(Permission.objects.all())
    ids = {"platform_id": platform.pk, "user_id": admin.user.pk}
    for page in operator_pages:
        url = reverse(f"operator:{page.name}", kwargs={name: ids[name] for name in page.pattern.converters})
        assert statuses(admin, url) == {403}, page
        assert operator.get(url).status_code in (200, 405), page


def test_the_front_page_leads_each_role_to_its_work(admin, rater, visitor):
    assert admin.get("/admin/", follow=True).context["title"] == "Overview"
    assert rater.get("/admin/", follow=True).context["title"] == "Review queue"
    assert "no role on any platform" in visitor("new", None).get("/admin/").text


def test_users_text_stays_text_on_every_page(operator, platform, ours):
    markup = "'\"></script><xss>"
    response = platform.responses.get()
    for model in apps.get_models():
        texts = {"name", "external_id", "item", "supplied_transcript", "rater_name", "note", "reason", "author", "url"}
        if model._meta.app_label in ("scoring", "modelling"):
            model.objects.update(**{field.name: markup for field in model._meta.fields if field.name in texts})
    platform.responses.update(groups={markup: markup, "items": markup}, metadata={markup: markup})
    platform.runs.update(report={"error": markup})
    response.deliveries.update(payload=markup, attempts=[{"at": "", "status": None, "error": markup}])
    stored = response.stored_analysis
    analysis = response.load_measurement().analysis
    stored.data = replace(analysis, words=tuple(replace(word, text=markup) for word in analysis.words)).to_bytes()
    prediction = {markup: {"labels": [markup], "scores": {markup: 1}}}
    stored.states = {"utterances": [{"start": 0, "end": 1, "text": markup, "predictions": prediction}]}
    stored.save()

    shown = [operator.get(address(page, ours), {"q": markup}) for page in pages]
    shown = [answer.text for answer in shown if answer["Content-Type"].startswith("text/html") and answer.content]
    assert len(shown) > 15
    for text in shown:
        assert "&lt;xss&gt;" in text and "<xss>" not in text
        assert not re.search(r"""(src|href)=["'](https?:)?//""", text)


def test_a_large_body_is_refused_before_it_is_read(admin, client):
    assert client.post("/admin/login/", CONTENT_LENGTH=str(2 << 20)).status_code == 413
    assert admin.post(admin.url("try"), CONTENT_LENGTH=str(200 << 20)).status_code == 413
