"""Forms and layout, in a browser."""

from dataclasses import replace

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse

from prosody_core.errors import Notice
from prosody_core.model.model import default_model
from scoring.console.urls import operator_pages, pages
from scoring.records import history
from tests.factories import make_rating, make_response, make_scores, wav_bytes
from tests.scoring.console.test_access import address, furnish

PASSWORD = "a long new password"
RECORDING = {"name": "answer.wav", "mimeType": "audio/wav", "buffer": wav_bytes()}


@pytest.fixture
def admin(admin):
    admin.user.set_password(PASSWORD)
    admin.user.save()
    admin.force_login(admin.user)
    return admin


def log_in(page):
    page.fill("#id_username", "admin-a")
    page.fill("#id_password", PASSWORD)
    page.click("button >> text=Log in")


def test_a_double_click_and_a_reload_issue_one_key_and_show_it(platform, admin, visit):
    page = visit(admin, "integration")
    page.dblclick("text=Issue a key")
    assert page.inner_text(".secret").startswith(platform.keys.get().prefix)
    page.reload()
    assert page.inner_text("h1") == "Keys and webhooks" and not page.locator(".secret").count()
    assert platform.keys.count() == 1


def test_an_override_typed_before_the_login_ended_is_saved(platform, admin, visit):
    page = visit(admin, "response", make_response(platform).pk)
    page.click("text=Override the score")
    page.fill("#id_delivery", "5.5")
    page.fill("#id_reason", "Two\nlines")
    Session.objects.all().delete()
    page.click("text=Save the override")
    log_in(page)
    page.click("text=Send it now")
    page.wait_for_selector("text=Set by admin-a")
    assert platform.responses.get().current_score.reason.splitlines() == ["Two", "lines"]


def test_a_recording_outlasts_the_login(platform, admin, visit):
    page = visit(admin, "try")
    page.set_input_files("#id_audio", RECORDING)
    page.fill("#id_passage", "Well, yes.")
    Session.objects.all().delete()
    page.click("#score")
    with page.context.expect_page() as opened:
        page.click("text=Log in in a new tab")
    log_in(opened.value)
    opened.value.wait_for_selector("h1 >> text=Overview")
    opened.value.close()
    page.dblclick("#score")
    page.wait_for_selector("text=The recording is stored")
    assert platform.responses.get().passage == "Well, yes."


def test_removing_a_member_asks_first(admin, rater, visit):
    page = visit(admin, "team")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.click("button >> text=Remove")
    assert rater.user.memberships.exists()
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("button >> text=Remove")
    page.wait_for_selector("text=Put back as rater")


def test_long_names_push_nothing_out_of_view(platform, operator, visit, live_server, sample_measurement):
    platform.name = "P" * 60
    platform.save()
    ids, long = furnish(platform, sample_measurement) | {"user_id": operator.user.pk}, "W" * 100
    names = {"test_taker": long * 2, "item": long, "sitting": long}
    scored = make_response(platform, verdict=make_scores(model=long), measurement=sample_measurement, **names)
    refused = make_response(platform, verdict=Notice("too_little_speech", long), **names)
    for response in (scored, refused):
        history.override(response, {"delivery": 2}, author=long, reason=long)
        make_rating(response, rater=long, note=long)
    model = platform.stored_models.create(name=long, data=replace(default_model(), name=long).to_json())
    platform.activations.create(model=model, previous=model, author=long)
    ids |= {"sitting_id": scored.sitting_id, "response_id": scored.pk, "test_taker_id": scored.test_taker_id}
    urls = [address(page, ids) for page in pages]
    urls += [reverse(f"operator:{p.name}", args=[ids[name] for name in p.pattern.converters]) for p in operator_pages]

    tab, too_wide = visit(operator, "overview"), []
    for url in urls:
        answer = operator.get(url)
        if answer.status_code != 200 or b"sidebar" not in answer.getvalue():
            continue
        tab.goto(live_server.url + url)
        # On a phone a table may scroll within its card, but the page may not.
        for width, parts in ((1280, "html, .card"), (390, "html")):
            tab.set_viewport_size({"width": width, "height": 800})
            if tab.locator(parts).evaluate_all("all => all.some((each) => each.scrollWidth > each.clientWidth + 1)"):
                too_wide.append((url, width))
    assert not too_wide, str(too_wide)
