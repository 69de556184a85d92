"""The report on a phone, by keyboard, in print and as a saved file."""

import pytest

from prosody_core.pipeline import score
from scoring.reports.links import make_link
from scoring.reports.page import report_page
from tests.factories import make_response

# Notes each stretch that starts to play: its offset, its length, and the length of the decoded answer.
LISTEN = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  played.push([offset, length, this.buffer.duration]);
  return start.call(this, when, offset, length);
};
"""


@pytest.fixture
def open_page(browser):
    """Fails the test on a script error, a blocked resource, or any request but for the page itself."""
    faults, contexts = [], []

    def go(url, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.add_init_script(LISTEN)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        page.goto(url)
        return page

    yield go
    for context in contexts:
        context.close()
    assert faults == []


def heard(page, count):
    for _ in range(1500):
        if len(played := page.evaluate("played")) >= count:
            break
        assert "cannot play" not in page.inner_text("main")
        page.wait_for_timeout(20)
    return played[count - 1]


def test_a_saved_report_plays_a_word_with_no_server(open_page, platform, sample_path, sample_measurement, tmp_path):
    verdict, analysis = score(sample_measurement).verdict, sample_measurement.analysis
    response = make_response(platform, verdict=verdict, measurement=sample_measurement, audio=sample_path.read_bytes())
    (tmp_path / "report.html").write_bytes(report_page(platform, response).content)
    page = open_page((tmp_path / "report.html").as_uri())
    page.get_by_role("button", name="library").first.click()
    word = next(word for word in analysis.words if word.text == "library")
    assert heard(page, 1) == pytest.approx([word.start, word.duration, analysis.duration], abs=0.1)


def test_on_a_phone(open_page, live_server, marked_answer):
    response = marked_answer(test_taker="a-very-long-id-" * 15, item="item" * 60)
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    page = open_page(live_server.url + make_link(response.sitting).path, **phone)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert all(control.bounding_box()["height"] >= 24 for control in page.locator("[data-start]").all())
    page.locator(".transcript .pause").tap()
    offset, length, _ = heard(page, 1)
    assert offset < 0.4 < 1.5 < offset + length, "a pause is played with the words around it"
    assert page.inner_text(".hint") == "0.7 s: a pause inside a phrase."


def test_by_keyboard(open_page, live_server, marked_answer):
    page = open_page(live_server.url + make_link(marked_answer()).path)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.textContent")

    assert press("Tab", "Enter").startswith("Listen")
    assert heard(page, 1)[0] == 0
    press("Escape")
    assert page.locator(".playing").count() == 0
    assert press("Tab") == "Well (hard to recognise)"
    assert press("ArrowRight", "ArrowDown", "Space") == "yes (the text has “no”)"
    assert heard(page, 2)[:2] == pytest.approx([1.2, 0.4], abs=0.1)
    assert press("End") == "another voice (not counted)"
    assert press("Home", "Shift+Tab").startswith("Listen")


def test_in_print(open_page, live_server, marked_answer):
    page = open_page(live_server.url + make_link(marked_answer()).path, color_scheme="dark")
    page.emulate_media(media="print")
    assert page.locator("button:visible").count() == 0
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(28, 32, 48)"
    without_colour = """marks => marks.map(getComputedStyle).map(
        style => [style.textDecorationLine, style.textDecorationStyle, style.borderStyle].join())"""
    marks = page.locator(".transcript > [title]").evaluate_all(without_colour)
    assert len(set(marks)) == len(marks) == page.locator(".key > :visible").count() == 5
    assert page.locator(".misread .unseen").bounding_box()["width"] > 50
    assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 2


@pytest.mark.parametrize("media", ["screen", "print"])
def test_no_skills_name_or_score_is_split_across_lines(open_page, live_server, marked_answer, media):
    page = open_page(live_server.url + make_link(marked_answer()).path)
    page.emulate_media(media=media)
    most_lines = """headings => Math.max(...headings.flatMap(each => [each.firstChild, each.lastChild.firstChild])
        .map(text => { const range = new Range(); range.selectNode(text); return range.getClientRects().length; }))"""
    for width in range(320, 1000, 20):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(".skills h3").evaluate_all(most_lines) == 1, width
