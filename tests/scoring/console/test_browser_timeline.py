"""The timeline and the transcript, under a pointer and a keyboard."""

from dataclasses import replace
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest

from prosody_core.analysis.types import Contour, Ignored, IgnoredKind, Miscue, Phone, Syllable, Word
from scoring.console.presenting import LEFT_OUT, expected_tune
from tests.factories import make_measurement, make_response, make_scores, wav_bytes

WORD_SECONDS, WORDS = 0.3, 200


@pytest.fixture
def page(platform, admin, visit):
    """An examiner's question, and then a minute of long words with no gap between them."""
    starts = [round(4 + index * WORD_SECONDS, 2) for index in range(WORDS + 1)]
    words = [Word(start, end, f"word{index}", accuracy=9.0) for index, (start, end) in enumerate(pairwise(starts))]
    words[1] = replace(words[1], accuracy=4.2, stress_error=True)
    phones = [Phone(word.start, word.end, "EH1", index, accuracy=9.0) for index, word in enumerate(words)]
    phones[1] = replace(phones[1], symbol="R", accuracy=3.0, sounds_like="L")
    skipped = [Miscue(starts[4], starts[4], "omission", text, None) for text in ("a", "line")]
    measurement = make_measurement()
    analysis = replace(
        measurement.analysis,
        duration=65,
        pitch=Contour(np.linspace(180, 120, 6500)),
        words=tuple(words),
        phones=tuple(phones),
        syllables=tuple(Syllable(phone.start, phone.end, phone, tone="L-L%") for phone in phones[::2]),
        pauses=(),
        ignored=(Ignored(0, 3.5, "other_voice"),),
        miscues=(Miscue(starts[2], starts[3], "substitution", "elephants", "word2"), *skipped),
    )
    response = make_response(
        platform,
        audio=wav_bytes(65),
        measurement=replace(measurement, analysis=analysis),
        verdict=make_scores(8, completeness=0.5),
        passage="The <b>passage</b>.",
    )
    tab = visit(admin, "response", response.pk)
    tab.wait_for_selector(".play:enabled")
    # This runs after the page's own listener, and before any time has passed.
    tab.evaluate("addEventListener('click', () => window.from = document.querySelector('#player audio').currentTime)")
    return tab


def start_of(index):
    return pytest.approx(4 + index * WORD_SECONDS, abs=0.01)


def point_at(page, element):
    box = element.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_every_reason_for_leaving_something_out_has_its_wording():
    assert LEFT_OUT.keys() == set(get_args(IgnoredKind))


def test_the_task_and_what_came_of_it_are_shown(page):
    assert "The <b>passage</b>." in page.inner_text("#task")
    assert page.inner_text("#credit") == "50% complete · credit 4.00"
    assert page.locator("#miscues span").all_inner_texts() == ["Said “word2” for “elephants”", "Skipped “a line”"]
    assert page.inner_text("#ignored span") == "Another voice, 3.5 s"
    assert page.locator(".track .ignored").inner_text() == "Another voice"
    assert page.locator(".track .miscue").count() == page.locator(".transcript .miscue").count() == 2

    page.click(".transcript .poor.misstressed")
    assert page.locator(".chosen > *").all_inner_texts() == [
        "“word1”, accuracy 4.2, stress may be on the wrong syllable",
        "R 3.0, sounds like L",
    ]


def test_the_expected_tune_is_in_the_speakers_own_range(sample_measurement):
    analysis = sample_measurement.analysis
    octave_up = replace(analysis, pitch=Contour(analysis.pitch.values * 2))
    own, higher = (np.concatenate(expected_tune(each))[:, 1] for each in (analysis, octave_up))
    assert np.median(own) == pytest.approx(np.nanmedian(analysis.pitch.values), rel=0.1)
    assert higher == pytest.approx(2 * own, abs=2)
    assert expected_tune(replace(analysis, pitch=Contour(analysis.pitch.values * np.nan))) == []


def test_the_expected_tune_is_drawn_beside_the_real_one(platform, admin, visit, sample_measurement, sample_path):
    response = make_response(platform, audio=sample_path.read_bytes(), measurement=sample_measurement)
    page = visit(admin, "response", response.pk)
    expected, real = (page.locator(f".track .{line}").first.bounding_box() for line in ("expected", "curve"))
    assert expected["width"] > 0.8 * real["width"] and expected["height"] > 20


def test_a_clicked_word_stays_under_the_pointer(page):
    page.locator(".transcript").scroll_into_view_if_needed()
    page.evaluate("document.querySelector('.transcript').scrollTop = 100")
    word = page.evaluate_handle("""() => {
        const { bottom } = document.querySelector(".transcript").getBoundingClientRect();
        const words = [...document.querySelectorAll(".transcript .word")];
        return words.findLast((each) => each.getBoundingClientRect().bottom < bottom);
    }""").as_element()
    before = word.bounding_box()
    point_at(page, word)
    page.mouse.down()
    page.mouse.up()
    page.wait_for_function("() => (({ played, paused }) => played.length && paused)(document.querySelector('audio'))")
    assert word.bounding_box() == before


def test_zoomed_out_each_word_plays_itself_and_nothing_overprints(page):
    for _ in range(7):
        page.get_by_label("Zoom out").click()
    words = page.locator(".track .word")
    for index in range(10, 14):
        point_at(page, words.nth(index))
        page.mouse.down()
        page.mouse.up()
        assert page.evaluate("window.from") == start_of(index)
    for lane in (".word", ".tone"):
        edges = page.locator(f".track {lane}").evaluate_all("all => all.map((each) => each.getBoundingClientRect())")
        assert len(edges) > 20 and all(left["right"] <= right["left"] + 0.1 for left, right in pairwise(edges))
    labelled = page.locator(".track button:not(.unlabelled)")
    assert labelled.evaluate_all("all => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length") == 0


def test_the_keyboard_reaches_and_plays_a_word(page):
    page.get_by_label("Zoom in").focus()
    while not page.evaluate("document.activeElement.matches('.transcript *, #task *, body')"):
        page.keyboard.press("Tab")
    for key in ("End", "ArrowLeft", "ArrowLeft", "Enter"):  # Between the last two words is a tone.
        page.keyboard.press(key)
    assert page.evaluate("window.from") == start_of(WORDS - 2)
    assert f"word{WORDS - 2}" in page.inner_text(".chosen")
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.matches('.transcript *')")
