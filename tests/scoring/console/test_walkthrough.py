"""The steps in docs/rating.md and docs/sittings.md, in Chromium, against the real service and a webhook receiver."""

import io
import re
import wave

import numpy as np
import pytest
import requests
from standardwebhooks import Webhook

from prosody_core.audio.decode import decode
from tests.stack import Stack, eventually, receiver

RATER_PASSWORD = "a long new password"


def as_wav(samples):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def answers(sample_path):
    """Twenty-four takes of the sample's first sentence, ever more halting, each with a rating from 4 down to 1."""
    sentence = decode(sample_path).samples[: 5 * 16_000]
    for number in range(24):
        silence = np.zeros(number * 800)
        samples = np.concatenate([part for piece in np.array_split(sentence, 5) for part in (piece, silence)])
        yield as_wav(samples), 4 - number // 6


def test_from_uploads_to_an_own_model_and_a_learners_report(tmp_path, tab, sample_path):
    with Stack(tmp_path, WEBHOOK_ALLOWED_NETWORKS="127.0.0.1") as stack, receiver() as hook:
        stack.serve()
        operator_password = re.search(r"Password +(\S+)", stack.output())[1]

        def click(*names):
            for name in names:
                link, button = (tab.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
                link.or_(button).first.click()
                tab.wait_for_load_state()

        def fill(**fields):
            for name, value in fields.items():
                tab.fill(f"[name={name}]", value)

        def log_in(name, password):
            tab.context.clear_cookies()
            tab.goto(stack.url)
            fill(username=name, password=password)
            click("Log in")

        def received(event):
            verified = [Webhook(secret).verify(body, headers) for headers, body in list(hook.messages)]
            return {message["data"]["id"]: message["data"] for message in verified if message["type"] == event}

        # Set up
        log_in("admin", operator_password)
        click("Keys and webhooks", "Issue a key")
        key = {"Authorization": f"Bearer {tab.inner_text('.secret')}"}
        fill(url=hook.url)
        click("Add the endpoint")
        secret = tab.inner_text(".secret")
        click("Settings")
        fill(rating_low="1", rating_high="4", audit_percent="100")
        click("Save", "Team")
        fill(username="rater-a", password1=RATER_PASSWORD, password2=RATER_PASSWORD)
        click("Add")

        # Upload
        api, ratings = f"{stack.url}/api/v1/responses/", {}
        for number, (audio, rating) in enumerate(answers(sample_path)):
            sent = requests.post(api, {"test_taker": f"taker-{number % 8}"}, files={"audio": audio}, headers=key)
            ratings[sent.json()["id"]] = rating
        eventually(lambda: len({event["data"]["id"] for event in hook.events()}) == len(ratings), 600)
        assert received("response.scored").keys() == ratings.keys()

        # Rate
        log_in("rater-a", RATER_PASSWORD)
        assert tab.inner_text("#waiting") == "24"
        click("Start reviewing Enter")
        for _ in range(3):
            tab.fill("#id_delivery", str(ratings[tab.url.split("/")[-2]]))
            with tab.expect_navigation():
                tab.keyboard.press("Enter")
        log_in("admin", operator_password)
        click("Ratings")
        assert tab.locator(".badge", has_text="Blind").count() == 3
        sheet = tmp_path / "ratings.csv"
        sheet.write_text("Response;Rater;Rating\n" + "".join(f"{id};rater-b;{mark}\n" for id, mark in ratings.items()))
        tab.set_input_files("[name=file]", sheet)
        click("Preview", "Import")
        assert "24 added" in tab.inner_text(".flash")

        # Train
        click("Models", "Train", "Read its evidence")
        assert "Quadratic weighted kappa" in tab.inner_text(".evidence")

        # Compare and activate
        click("Compare and activate")
        assert sum(map(int, tab.locator(".matrix td").all_inner_texts())) == 24
        promised_mean = float(tab.inner_text(".tile strong").split()[-1])
        click("Activate own-1")
        assert received("response.rescored") == {}

        # Rescore
        click("Rescore now")
        tab.wait_for_selector("text=24 rescored")
        eventually(lambda: received("response.rescored").keys() == ratings.keys())
        news = received("response.rescored")
        assert {(data["model"], tuple(data["scale"])) for data in news.values()} == {("own-1", (1, 4))}
        scores = [news[id]["scores"]["delivery"] for id in ratings]
        assert abs(np.mean(scores) - promised_mean) < 0.01
        assert np.corrcoef(scores, list(ratings.values()))[0, 1] > 0.7

        newest = list(ratings)[-1]
        assert requests.get(f"{api}{newest}/", headers=key).json()["scores"] == news[newest]["scores"]
        click("Responses")
        tab.click("tbody a")
        assert float(tab.inner_text("#delivery")) == news[newest]["scores"]["delivery"]

        # Give a test of four items
        speech, passage = sample_path.read_bytes(), sample_path.with_suffix(".txt").read_text()
        candidate, wait = {"test_taker": "candidate", "sitting": "june"}, key | {"Prefer": "wait=60"}

        def answer(item, audio, **task):
            sent = requests.post(api, candidate | {"item": item} | task, files={"audio": audio}, headers=wait)
            return sent.json()

        def finalise():
            items = {"read aloud": 1, "opinion": 2, "picture": 1, "retell": 1}
            return requests.post(
                f"{stack.url}/api/v1/sittings/finalise/", json=candidate | {"items": items}, headers=key
            )

        reading = answer("read aloud", speech, passage=passage)
        assert answer("opinion", speech[:300])["reason"]["code"] == "damaged_audio"
        assert answer("picture", as_wav(np.zeros(48_000)))["reason"]["code"] == "silent"
        assert finalise().json()["code"] == "sitting_incomplete"
        click("Sittings", "june")
        assert "opinion has no score, through no fault of the test-taker" in tab.inner_text(".notice")

        # Retake, and finalise. The silence and the item with no answer both count as 1, the floor.
        retake = answer("opinion", speech, prompt="Where do you like to study?", expected_seconds=15)
        sitting = finalise().json()
        assert sitting["credit"] == pytest.approx((reading["credit"] + 2 * retake["credit"] + 1 + 1) / 5, abs=0.006)
        assert eventually(lambda: received("sitting.finalised"))[sitting["id"]]["scores"] == sitting["scores"]

        # The learner opens their report, until they are erased
        link = requests.post(f"{stack.url}/api/v1/sittings/{sitting['id']}/report/links/", headers=key).json()["url"]
        tab.context.clear_cookies()
        tab.goto(link)
        assert (float(tab.inner_text("#score")), tab.inner_text("#level")) == (sitting["credit"], sitting["level_name"])
        assert tab.locator(".answer h2").all_inner_texts() == ["read aloud", "opinion", "picture", "retell"]
        tab.get_by_role("button", name="library").first.click()
        tab.wait_for_selector(".playing", state="detached")
        assert "cannot play" not in tab.inner_text("main")
        requests.delete(f"{stack.url}/api/v1/test-takers/candidate/", headers=key).raise_for_status()
        assert tab.goto(link).status == 404
