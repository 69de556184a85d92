import io
import wave
from dataclasses import asdict
from datetime import date
from io import BytesIO
from uuid import UUID

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from prosody_core.audio.decode import decode
from prosody_core.errors import Notice
from prosody_core.model.scores import DEFAULT_SCALE, Scale
from prosody_core.result import Measurement
from scoring.models import Response, StoredAnalysis
from scoring.records import history, search
from scoring.records.paging import PAGE_SIZE
from tests.factories import make_measurement, make_rating, make_response, make_scores, queue_response, wav_bytes

FOUR_POINTS = Scale(1, 4, (1.5, 2.5, 3.5), (1, 2, 3, 4))


def listed(client, route="responses", **query):
    return client.open(route, **query).context["page"].rows


def test_filters_and_search(platform, other_platform, admin):
    make_rating(make_response(other_platform, 9, test_taker="Ana@example.org", item="q1", sitting="spring"), 1)
    old_id = UUID(int=search.first_id_on(date(2020, 5, 17)).int + (86_399_999 << 80))
    old = make_response(platform, 9, id=old_id, test_taker="Ana@example.org", item="q1", sitting="spring")
    flagged = make_response(platform, 5, test_taker="李 明", measurement=make_measurement(flags=[Notice("a", "b")]))
    refused = make_response(platform, verdict=Notice("no_speech", "Silence."), test_taker="7")
    overridden = make_response(platform, test_taker="77")
    other_scale = make_response(platform, 3, scale=FOUR_POINTS, test_taker="77")
    history.override(overridden, {"delivery": 2}, author="admin-a", reason="Read aloud.")
    for response, rating in ((old, 7), (flagged, 6), (overridden, 9), (other_scale, 9)):
        make_rating(response, rating)

    for query, wanted in [
        ({}, [other_scale, overridden, refused, flagged, old]),
        ({"q": "ana@"}, [old]),
        ({"q": "李 明"}, [flagged]),
        ({"q": "7"}, [refused]),
        ({"q": str(flagged.pk)[-8:].upper()}, [flagged]),
        ({"q": str(other_platform.responses.get().pk)[-8:]}, []),
        ({"q": "%"}, []),
        ({"q": f" {refused.pk} "}, [refused]),
        ({"q": str(other_platform.responses.get().pk)}, []),
        ({"item": "q1"}, [old]),
        ({"sitting": "spring"}, [old]),
        ({"since": "2020-05-17", "until": "2020-05-17"}, [old]),
        ({"since": "0001-01-01", "until": "2020-05-16"}, []),
        ({"since": "2020-05-18", "until": "9999-12-31", "show": "level-5"}, []),
        ({"show": "level-3"}, [flagged]),
        ({"show": "flagged"}, [flagged]),
        ({"show": "unscorable"}, [refused]),
        ({"show": "overridden", "q": "77"}, [overridden]),
        ({"show": "disputed"}, [old]),
        ({"since": "yesterday"}, []),
        ({"q": "\0"}, []),
    ]:
        assert listed(admin, **query) == wanted, query


@pytest.mark.parametrize(
    ("name", "typed"),
    [("Иван", "иВА"), ("ÉMILE", "e\u0301mile"), ("Straße", "STRASSE"), ("İpek", "ipek")],
)
def test_search_ignores_case_and_accents_in_any_script(platform, admin, name, typed):
    response, _ = (make_response(platform, test_taker=each) for each in (name, "other"))
    assert listed(admin, q=typed) == [response]
    assert listed(admin, "test_takers", q=typed) == [response.test_taker]


def test_the_try_page_takes_the_task(platform, admin):
    task = {"prompt": "Why?", "passage": "Well, yes.", "expected_seconds": 30, "answer_starts_at": 2.5}
    refused = admin.send("try", audio=BytesIO(wav_bytes()), test_taker="trial", **task | {"expected_seconds": 0})
    assert list(refused.context["form"].errors) == ["expected_seconds"]
    admin.send("try", audio=BytesIO(wav_bytes()), test_taker="trial", **task)
    assert asdict(platform.responses.get().task) == task


def test_a_whole_id_finds_a_test_taker_of_any_age(platform, admin, monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_TEST_TAKERS", 1)
    old, new = (make_response(platform, test_taker=name).test_taker for name in ("taker-1", "taker-2"))
    assert listed(admin, "test_takers", q="taker") == [new]
    assert listed(admin, "test_takers", q="taker-1") == [old]


def test_pages_hold_every_row_once_and_cost_the_same_however_many(platform, admin, queue_everything):
    endpoint = platform.webhooks.create(url="https://example.invalid/")

    def add(number):
        response = make_response(platform, test_taker=f"taker-{number % 20}", sitting=str(number))
        make_rating(response, rater="admin-a")
        return response

    def queries():
        routes = [("overview",), ("responses",), ("test_takers",), ("test_taker", first.test_taker_id), ("review",)]
        counts = {}
        for route in [*routes, ("ratings",), ("deliveries", endpoint.pk), ("response", first.pk)]:
            with CaptureQueriesContext(connection) as made:
                assert admin.open(*route).status_code == 200
            counts[route] = len(made)
        return counts

    first = add(0)
    queries()  # The first opening of a response notes that its score has been seen.
    few = queries()
    everything = [first, *map(add, range(1, PAGE_SIZE + 2))]
    assert queries() == few

    page = admin.open("responses").context["page"]
    last_page = admin.open("responses", cursor=page.next_cursor).context["page"]
    assert (page.rows + last_page.rows, last_page.next_cursor) == (everything[::-1], None)
    for route in ("responses", "test_takers"):
        assert admin.open(route, cursor="x").status_code == 400


def test_the_page_shows_the_score_its_reasons_and_the_extra_analyses(platform, admin):
    response = make_response(platform, 6.46, measurement=make_measurement(flags=[Notice("clipping", "It clips.")]))
    particle = {"start": 0.1, "end": 0.5, "type": "DP4", "contour": "fall-rise", "meaning": "confirmation"}
    utterance = {"start": 0.1, "end": 1.6, "text": None, "mood": "interrogative", "intonation": None}
    utterance |= {"particles": [particle], "predictions": {"acts": {"labels": [], "scores": {"asking": 0.25}}}}
    StoredAnalysis.objects.update(states={"utterances": [utterance]})
    text = admin.open("response", response.pk).text
    for wanted in ("6.46", "Level 3", "5.46 to 7.46", "+0.40", "It clips.", "Interrogative", "German", "asking 0.25"):
        assert wanted in text


def test_the_page_of_a_response_with_no_score(platform, admin):
    assert admin.open("response", queue_response(platform).pk)["Refresh"]
    damage = Notice("damaged_audio", "The file is cut short.")
    response = make_response(platform, verdict=damage, measurement=Measurement(refusal=damage))
    page = admin.open("response", response.pk)
    assert "The file is cut short." in page.text and "Refresh" not in page
    assert admin.open("textgrid", response.pk).status_code == 409


def test_an_override_is_audited_reaches_the_platform_and_survives_rescoring(platform, admin, api):
    response = make_response(platform, 7)
    endpoint = platform.webhooks.create(url="https://example.invalid/")
    good = {"scale": "0 to 10", "delivery": 4.4, "reason": "Read from a script."}
    for wrong in ({"reason": " "}, {"delivery": 11}, {"scale": "1 to 4"}):
        assert "The override was not saved" in admin.send("override", response.pk, **good | wrong).text
    assert response.scores.count() == 1

    assert "Read from a script." in admin.send("override", response.pk, **good).text
    history.append_score(response, make_scores(9, model="test-2"), DEFAULT_SCALE)
    result = api.get(f"/api/v1/responses/{response.pk}/").json()
    assert (result["scores"]["delivery"], result["scores"]["fluency"], result["level"]) == (4.4, 7, 2)
    assert result["override"] == {"author": "admin-a", "reason": "Read from a script."}
    assert endpoint.deliveries.get().event == "response.reviewed"


def test_audio_is_served_as_the_wav_that_the_analysis_heard(platform, rater, admin, sample_path):
    response = make_response(platform, audio=sample_path.read_bytes())
    served = rater.open("audio", response.pk).content
    with wave.open(io.BytesIO(served)) as file:
        assert (file.getframerate(), file.getnchannels()) == (16_000, 1)
    samples = np.frombuffer(served, "<i2", offset=44) / 32767  # the player's script skips this header
    np.testing.assert_allclose(samples, decode(sample_path).samples.clip(-1, 1), atol=1e-4)
    assert admin.open("original", response.pk).getvalue() == sample_path.read_bytes()


def test_audio_that_is_damaged_or_gone_says_so(platform, admin):
    response = make_response(platform, audio=b"fLaC" + bytes(100))
    assert admin.open("audio", response.pk).status_code == 422
    Response.objects.update(audio_name="")
    assert [admin.open(route, response.pk).status_code for route in ("audio", "original")] == [410, 410]


@pytest.mark.parametrize("content, message", [(b"", "is empty"), (b"#EXTM3U\n", "not audio")])
def test_trying_a_file_that_is_not_audio(platform, admin, content, message):
    assert message in admin.send("try", audio=SimpleUploadedFile("a.wav", content), test_taker="trial").text
    assert not platform.responses.exists()


def test_trying_a_file_stores_it_whole(platform, admin):
    audio = wav_bytes(2)
    admin.send("try", audio=SimpleUploadedFile("a.wav", audio), test_taker="trial", analyses=["mood"])
    response = platform.responses.get()
    with response.open_audio() as file:
        assert (file.read(), response.analyses, response.status) == (audio, ["mood"], "queued")


def test_erasure(platform, admin):
    first, second, kept = (make_response(platform, test_taker=name) for name in ("ana", "ana", "ben"))
    admin.send("erase_response", first.pk)
    assert listed(admin) == [kept, second]
    admin.send("erase_test_taker", second.test_taker_id)
    assert (listed(admin), listed(admin, "test_takers")) == ([kept], [kept.test_taker])


def test_progress_is_by_sitting_and_never_joins_two_scales(platform, admin):
    def charts():
        found = admin.open("test_taker", platform.test_takers.get().pk).context["charts"]
        return [(chart.unit, [(point.value, point.y) for point in chart.lines["delivery"].points]) for chart in found]

    make_response(platform, 4, sitting="May")
    make_response(platform, 8, sitting="May")
    assert charts() == [("response", [(4, 60), (8, 20)])]
    make_response(platform, 7, sitting="June")
    make_response(platform, 4, sitting="July", scale=FOUR_POINTS)
    queue_response(platform, sitting="August")
    assert charts() == [("sitting", [(6, 40), (7, 30)]), ("sitting", [(4, 0)])]
