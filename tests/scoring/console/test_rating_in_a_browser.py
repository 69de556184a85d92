from prosody_core.ratings.rated import RatingScale
from tests.factories import make_response, wav_bytes


def test_cefr_levels_are_rated_by_button_or_by_typing(platform, rater, visit):
    platform.set_rating_scale(RatingScale.parse("cefr"))
    response = make_response(platform, audio=wav_bytes(5))
    page = visit(rater, "rate", response.pk)
    page.wait_for_selector("#id_delivery:focus")
    page.click(".points >> text=B2")
    page.wait_for_selector(".points [aria-pressed=true] >> text=B2")
    page.keyboard.press("Tab")
    page.keyboard.type("c1")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "Your rating of B2 is saved" in page.inner_text(".flash")
    assert list(response.ratings.values_list("delivery", "fluency", "scale_name")) == [(4, 5, "cefr")]
