import re
from base64 import b64decode
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.html import strip_tags

from prosody_core.audio.decode import decode
from prosody_core.errors import Notice
from prosody_core.features.metrics import METRICS
from prosody_core.pipeline import score
from prosody_core.ratings.rated import RatingScale
from scoring.models import Sitting
from scoring.records.history import override
from scoring.records.sittings import finalise
from scoring.reports.content import report_on
from tests.factories import make_failure, make_measurement, make_rating, make_response, make_scores, queue_response


def routes(response):
    return f"/api/v1/responses/{response}/report/", f"/api/v1/sittings/{response.sitting_id}/report/"


def text_of(answer):
    return " ".join(strip_tags(re.search("<main>.*</main>", answer.text, re.DOTALL)[0]).split())


def link_to(api, route, **body):
    return api.post(f"{route}links/", body, "application/json").json()["url"]


def test_a_report_on_real_speech_is_in_plain_words_and_holds_its_sound(api, platform, sample_path, sample_measurement):
    verdict = score(sample_measurement).verdict
    response = make_response(platform, verdict=verdict, measurement=sample_measurement, audio=sample_path.read_bytes())
    for route in routes(response):
        page = api.get(route)
        text = text_of(page)
        assert f"{verdict.values['delivery']:.2f} out of 10" in text
        assert f"between {verdict.interval[0]:.1f} and" in text
        assert "the best place to study" in text
        assert "What you do well" in text
        assert not [word for word in (*METRICS, "general_impression", "L-L%", "H-H%", "nPVI") if word in page.text]
        assert not re.search(r"https?:|src=|url\(", page.text)
        (sound,) = re.findall(r'id="sound-1">([^<]+)', page.text)
        assert decode(b64decode(sound)).duration == pytest.approx(sample_measurement.analysis.duration, abs=0.05)
        assert len(api.get(route, {"audio": "false"}).content) < 30_000 < len(page.content)


def test_it_never_shows_what_is_not_for_the_learner(api, client, marked_answer):
    flags = [Notice("second_voice", "secret flag")]
    private = {"groups": {"l1": "secret"}, "metadata": {"secret": 1}, "prompt": "The secret question"}
    response = marked_answer(verdict=make_scores(flags=flags), **private)
    make_rating(response, 1.23, rater="secret rater", note="secret note")
    override(response, {"delivery": 5}, author="secret reviewer", reason="secret reason")
    for route in routes(response):
        for page in (api.get(route, {"audio": "false"}), client.get(link_to(api, route))):
            assert "A reviewer set" in text_of(page)
            assert not re.search(r"secret|1\.23", page.text.partition('id="sound-1"')[0])


def test_names_stay_text(api, marked_answer):
    name = '"><script>alert(1)</script>'
    levels = api.get("/api/v1/levels/").json()
    levels["levels"][3] |= {"name": name, "descriptor": name}
    api.put("/api/v1/levels/", levels, "application/json")
    for route in routes(marked_answer(test_taker=name, sitting=name, item=name)):
        page = api.get(route).text
        assert ("<script>alert" in page, "<please>" in page, "&lt;please&gt;" in page) == (False, False, True)


def test_a_sittings_report_says_what_became_of_each_item(api, platform, marked_answer):
    response = marked_answer(verdict=make_scores(9.0, completeness=0.5))
    make_response(platform, sitting="june", item="q2", verdict=Notice("silent", "We heard nothing. Record again."))
    make_failure(platform, sitting="june", item="q3")
    marked_answer(sitting="june", item="unscored trial")
    assert "This result is not complete" in text_of(api.get(routes(response)[1]))

    finalise(response.sitting, {"q1": 1, "q2": 1, "q3": 1, "q4": 1, "unscored trial": 0}, ["q3"])
    text = text_of(api.get(routes(response)[1]))
    for words in (
        "1.50 out of 10",
        "You did 50% of this task, so the answer counts as 4.50.",
        "q2 counts as 0.00 We heard nothing. q3 This item was left out.",
        "q4 counts as 0.00 No answer was given.",
        "Answer every task in full.",
        "You speak smoothly",  # The missing items lower the figure for fluency, but are no sign of hesitation.
    ):
        assert words in text
    assert not re.search("not final|not complete|trial|Trained listeners", text)


def test_the_learner_is_not_blamed_for_what_the_file_lost(api, platform):
    cut = make_measurement(flags=[Notice("unfinished_file", "It breaks off."), Notice("incomplete", "Not done.")])
    response = make_response(platform, verdict=make_scores(8.0, completeness=0.5), measurement=cut)
    text = text_of(api.get(routes(response)[0]))
    assert "The recording holds 50% of this task" in text
    assert not re.search("You did|Answer every task", text)


def test_an_unfinished_answers_credit_comes_before_its_scores(api, marked_answer):
    text = text_of(api.get(routes(marked_answer(verdict=make_scores(8.0, completeness=0.25)))[0]))
    assert text.index("counts as 2.00") < text.index("8.00 out of 10")


def test_a_list_of_words_is_not_praised_without_a_doubt(api, marked_answer):
    response = marked_answer(verdict=make_scores(9.0, flags=[Notice("not_connected_speech", "")]))
    assert all("may be too high" in text_of(api.get(route)) for route in routes(response))


@pytest.mark.parametrize(("fluency", "words"), [(2, "broken up"), (3, "You keep going"), (4.8, "You speak smoothly")])
def test_the_skills_are_described_as_the_cefr_levels_are(platform, marked_answer, fluency, words):
    cefr = RatingScale.parse("cefr").to_model_scale()
    response = marked_answer(verdict=make_scores(4.0, fluency=fluency, scale=cefr), scale=cefr)
    assert words in report_on(platform, response).headline.skills[0].descriptor


def test_an_answer_that_only_a_reviewer_scored_says_so(api, platform):
    response = make_response(platform, sitting="june", item="q1", verdict=Notice("silent", "We heard nothing."))
    override(response, {"delivery": 6}, author="admin", reason="Heard it.")
    assert re.search("q1 counts as 6.00 .*A reviewer set this answer", text_of(api.get(routes(response)[1])))


def test_a_sitting_has_one_summary_that_does_not_contradict_itself(api, marked_answer):
    marked_answer(item="q1", verdict=make_scores(9.5, fluency=9.9, rhythm=4.0))
    response = marked_answer(item="q2", verdict=make_scores(9.5, fluency=2.0, rhythm=9.9))
    report = report_on(response.platform, response.sitting)
    assert "rises and falls" in report.strength
    assert len(report.practise) == 2
    alone, summary = report_on(response.platform, response), api.get(f"/api/v1/responses/{response}/").json()["summary"]
    assert (alone.strength, list(alone.practise)) == (summary["strength"], summary["practise"])


def test_a_report_is_still_given_with_no_score_or_no_sound(api, platform, marked_answer):
    for route in routes(queue_response(platform, sitting="may")):
        assert "still being scored" in text_of(api.get(route))
    response = marked_answer()
    default_storage.delete(response.audio_name)
    page = api.get(routes(response)[0])
    assert ("Well" in text_of(page), "Listen" in text_of(page), 'role="button"' in page.text) == (True, False, False)


def test_a_link_opens_one_report_and_nothing_else(api, client, marked_answer):
    ours, other = marked_answer(), marked_answer(test_taker="ben")
    url, others_url = (link_to(api, routes(each)[1]) for each in (ours, other))
    page = client.get(url)
    assert (page.text, page["Cache-Control"], page.cookies) == (api.get(routes(ours)[1]).text, "no-store", {})
    token, others_token = (each.split("/")[-2] for each in (url, others_url))
    assert client.get(f"/reports/{others_token.split(':')[0]}:{token.split(':')[1]}/").status_code == 404
    assert client.get(routes(ours)[1], headers={"Authorization": f"Bearer {token}"}).status_code == 401
    assert client.post(url).status_code == 405


def test_a_link_expires(api, client, marked_answer, monkeypatch):
    route, now = routes(marked_answer())[0], timezone.now()
    short, usual = link_to(api, route, expires_in=60), link_to(api, route)
    assert api.post(f"{route}links/", {"expires_in": 10**9}, "application/json").status_code == 400
    for later, statuses in ((timedelta(minutes=2), [404, 200]), (timedelta(days=8), [404, 404])):
        monkeypatch.setattr(timezone, "now", lambda later=later: now + later)
        assert [client.get(url).status_code for url in (short, usual)] == statuses


def test_a_link_dies_on_erasure(api, client, marked_answer):
    response = marked_answer()
    finalise(response.sitting)
    to_response, to_sitting = (link_to(api, route) for route in routes(response))
    api.delete(f"/api/v1/responses/{response}/")
    assert client.get(to_response).status_code == 404
    assert "The recording has been deleted" in text_of(client.get(to_sitting))
    assert "Well" not in text_of(client.get(to_sitting))

    api.delete("/api/v1/test-takers/ana/")
    assert "does not open a report" in text_of(client.get(to_sitting))
    # As after a restore, someone else's sitting gets the same number.
    Sitting.objects.create(pk=response.sitting_id, test_taker=marked_answer(test_taker="ben").test_taker, name="july")
    assert client.get(to_sitting).status_code == 404
