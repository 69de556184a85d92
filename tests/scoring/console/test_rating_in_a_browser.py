from prosody_core.ratings.rated import RatingScale
from tests.factories import make_rating, make_response, wav_bytes


def test_cefr_levels_are_rated_by_button_or_by_typing(platform, rater, visit):
    platform.set_rating_scale(RatingScale.parse("cefr"))
    response = make_response(platform, audio=wav_bytes(120))
    page = visit(rater, "rate", response.pk)
    page.wait_for_selector("#id_delivery:focus")
    page.wait_for_selector(".play:enabled")
    # The browser may refuse to start the sound by itself, since nobody has touched the page yet.
    was_paused = page.evaluate("document.querySelector('audio').paused")
    page.keyboard.press("Space")
    assert page.evaluate("document.querySelector('audio').paused") != was_paused
    page.click(".points >> text=B2")
    page.wait_for_selector(".points [aria-pressed=true] >> text=B2")
    page.keyboard.press("Tab")
    page.keyboard.type("c1")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "Your rating of B2 is saved" in page.inner_text(".flash")
    assert list(response.ratings.values_list("delivery", "fluency", "scale_name")) == [(4, 5, "cefr")]


def test_the_list_of_ratings_fits_a_laptops_screen(platform, admin, visit):
    subscores = dict.fromkeys(("fluency", "intonation", "rhythm", "pronunciation"), 6.5)
    make_rating(make_response(platform, test_taker="t" * 80), rater="r" * 80, queued_for="boundary", **subscores)
    page = visit(admin, "ratings")
    page.set_viewport_size({"width": 1280, "height": 800})
    box = page.locator("text=Withdraw").bounding_box()
    assert box["x"] + box["width"] <= 1256
