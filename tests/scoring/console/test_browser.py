"""The pages' scripts, in a browser."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest

from prosody_core.analysis.types import Contour, Disfluency, Word
from prosody_core.audio.decode import decode
from scoring.models import Response
from tests.factories import make_measurement, make_response, wav_bytes

AUDIO = "document.querySelector('#player audio')"
LOADED = ".play:enabled"


def until(page, condition):
    page.wait_for_function(f"() => {condition}")


def hear(page, selector):
    """Click it, and return the times at which playing started and stopped."""
    page.evaluate(f"""() => {{
        window.heard = [];
        // Read as the click bubbles to the window, after the page's own listener and before any time has passed.
        addEventListener("click", () => heard.push({AUDIO}.currentTime), {{once: true}});
        {AUDIO}.addEventListener("pause", () => heard.push({AUDIO}.currentTime), {{once: true}});
    }}""")
    page.click(selector)
    until(page, "heard.length == 2")
    return page.evaluate("heard")


def as_aiff(seconds):
    """A format that Chromium cannot play by itself."""
    buffer = io.BytesIO()
    with av.open(io.BytesIO(wav_bytes(seconds))) as source, av.open(buffer, "w", format="aiff") as target:
        stream = target.add_stream("pcm_s16be", rate=16_000, layout="mono")
        for frame in source.decode(audio=0):
            target.mux(stream.encode(frame))
    return buffer.getvalue()


def test_every_event_is_drawn_and_can_be_heard(platform, admin, visit):
    measurement = make_measurement()
    words = (*measurement.analysis.words, Word(118.0, 118.5, "<b>last</b>"))
    pitch = Contour(np.linspace(180, 120, 12_000))
    filler = Disfluency(1.7, 1.9, "filled_pause")
    analysis = replace(measurement.analysis, duration=120, words=words, pitch=pitch, disfluencies=(filler,))
    response = make_response(platform, audio=as_aiff(120), measurement=replace(measurement, analysis=analysis))
    page = visit(admin, "response", response.pk)
    page.wait_for_selector(LOADED)

    for shape in (".track .wave", ".track .curve", ".whole .wave"):
        assert page.locator(shape).first.bounding_box()["width"] > 500
    assert page.inner_text(".transcript").split() == ["Well", "0.7", "s", "yes.", "L-L%", "uh", "<b>last</b>"]
    spans = {".word": (0.1, 0.5), ".stress": (1.2, 1.6), ".tone": (1.1, 1.7), ".pause": (0, 1.8), ".filler": (1.7, 1.9)}
    for kind, (start, end) in spans.items():
        started, stopped = hear(page, f".track {kind}")
        assert started == pytest.approx(start, abs=0.01) and end <= stopped < 100, kind

    assert page.locator(".track .word").count() == 2  # the far end is not built until it is needed
    assert hear(page, ".transcript >> text=last")[0] == pytest.approx(118, abs=0.01)
    page.wait_for_selector(".track .word >> text=last")


def test_a_response_whose_audio_is_gone_still_shows_its_analysis(platform, admin, visit):
    response = make_response(platform)
    Response.objects.update(audio_name="")
    page = visit(admin, "response", response.pk)
    page.wait_for_selector("text=The audio is no longer kept.")
    assert page.locator(".track .word").all_inner_texts() == ["Well", "yes"]


def test_overriding(platform, admin, visit):
    page = visit(admin, "response", make_response(platform).pk)
    page.get_by_role("link", name="Override").click()
    page.fill("#id_delivery", "5.5")
    page.locator("#id_reason").press_sequentially("r n")  # shortcuts anywhere else
    page.click("text=Save the override")
    page.wait_for_selector("text=Set by admin-a")
    assert page.inner_text("#delivery") == "5.50" and platform.responses.get().current_score.reason == "r n"


def test_the_queue_is_worked_from_the_keyboard(platform, rater, visit, queue_everything):
    for _ in range(3):
        make_response(platform, 7.25, audio=wav_bytes(180))
    page = visit(rater, "review")

    def press(*keys, focus="#id_delivery"):
        """The last key leaves the page."""
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)
        page.wait_for_selector(LOADED)
        if focus:
            page.wait_for_selector(f"{focus}:focus")

    page.wait_for_selector("a:focus")
    press("Enter")
    until(page, f"!{AUDIO}.paused")
    page.keyboard.press("Space")
    paused_at = page.evaluate(f"{AUDIO}.paused && {AUDIO}.currentTime")
    page.keyboard.press("ArrowRight")
    assert page.evaluate(f"{AUDIO}.currentTime") == pytest.approx(paused_at + 5, abs=0.5)
    press("1", "0", "Tab", "9", "Tab", "Tab", "Tab", "Tab", "s", "Space", "c", "Escape", "Enter")
    page.once("dialog", lambda question: question.accept())
    press("s")
    press("4", "c", focus=None)
    assert page.inner_text("#delivery") == "7.25"
    page.keyboard.press("n")
    page.wait_for_selector("text=Nothing more is waiting")
    ratings = rater.user.raters.get().ratings.order_by("pk").values_list("delivery", "fluency", "note", "blind")
    assert list(ratings) == [(10, 9, "s c", True), (4, None, "", True)]


def test_the_microphone(platform, admin, visit):
    page = visit(admin, "try")
    page.click("#record")
    page.wait_for_selector(r"text=/Recording, 0:(0[2-9]|[1-5])/")
    page.click("#record")
    page.wait_for_selector("text=Recorded.")
    page.click("#score")
    page.wait_for_selector("text=The recording is stored")
    with platform.responses.get().open_audio() as file:
        assert decode(file.read()).duration > 0.1
