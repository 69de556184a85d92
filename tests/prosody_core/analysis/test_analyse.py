from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prosody_core.analysis.answer import measure_answer
from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.types import Analysis
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.pipeline import measure
from prosody_core.result import Measurement
from prosody_core.text.transcript import tokenise
from tests.sounds import seconds


@pytest.fixture(scope="module")
def acoustics(sample_sound):
    return measure_answer(Recording(sample_sound))


@pytest.fixture(scope="module")
def analysis(acoustics):
    return analyse_acoustics(acoustics)


def analyse(recording, **options):
    return measure(recording, **options).analysis


def texts(words):
    return [word.text for word in words]


def assert_in_order(analysis):
    for spans in (analysis.words, analysis.phones, analysis.syllables, analysis.pauses):
        assert all(0 <= span.start < span.end <= analysis.duration for span in spans)
        assert all(one.end <= other.start for one, other in pairwise(spans))
    for pause in analysis.pauses:
        assert not any(pause.start < syllable.end and syllable.start < pause.end for syllable in analysis.syllables)


def test_the_words_are_recognised_and_timed(analysis, sample_text):
    assert texts(analysis.words) == texts(tokenise(sample_text))
    assert analysis.transcript.startswith("I think the best place")
    assert len(analysis.syllables) == 64
    assert_in_order(analysis)


def test_stress_falls_on_content_words(analysis):
    stressed = {analysis.words[each.nucleus.word].text for each in analysis.syllables if each.stressed}
    assert stressed >= {"study", "quiet", "walk"}
    assert not stressed & {"the", "a", "to", "in", "for", "is", "and"}


def test_sentences_end_in_a_tone(analysis):
    tones = {analysis.words[each.nucleus.word].text: each.tone for each in analysis.syllables if each.tone}
    assert [tones[word] for word in ("home", "park", "hours")] == ["L-L%"] * 3
    assert not tones.keys() & {"the", "best", "short"}


def test_times_are_those_of_the_upload(sample_sound, analysis):
    cut = next(word for word in analysis.words if word.text == "library").start
    sound = np.insert(
        np.pad(sample_sound, (2 * SAMPLE_RATE, 0)), round((2 + cut) * SAMPLE_RATE), np.zeros(3 * SAMPLE_RATE)
    )
    later = analyse(Recording(sound))
    assert later.words[0].start == pytest.approx(analysis.words[0].start + 2, abs=0.03)
    assert later.words[-1].start == pytest.approx(analysis.words[-1].start + 5, abs=0.03)
    longest = max(later.pauses, key=lambda pause: pause.duration)
    assert (longest.start, longest.end) == pytest.approx((cut + 2, cut + 5), abs=0.12)
    assert longest.within_phrase


def test_words_said_twice_are_a_repeat(sample_sound, analysis):
    first, last = (next(word for word in analysis.words if word.text == text) for text in ("the", "place"))
    sound = np.r_[seconds(sample_sound, 0, last.end), np.zeros(4000, np.float32), seconds(sample_sound, first.start, 5)]
    (repeat,) = analyse(Recording(sound)).disfluencies
    assert (repeat.kind, repeat.start) == ("repeat", pytest.approx(first.start, abs=0.06))


def test_a_supplied_transcript_is_aligned(acoustics, analysis, sample_text):
    text = sample_text.replace("two", "2").replace("library", "lybrary").upper()
    supplied = analyse_acoustics(acoustics, transcript=text)
    assert (supplied.flags, supplied.transcript) == ((), text.strip())
    assert "lybrary" in texts(supplied.words)
    assert [word.start for word in supplied.words] == pytest.approx([word.start for word in analysis.words], abs=0.06)


def test_a_supplied_transcript_is_shared_among_windows(sample_sound, sample_text):
    supplied = analyse(Recording(np.tile(sample_sound, 2)), transcript=sample_text * 2)
    assert texts(supplied.words) == texts(tokenise(sample_text * 2))


def test_speech_that_the_transcript_lacks_keeps_its_recognised_words(acoustics, analysis, sample_text):
    supplied = analyse_acoustics(
        acoustics, transcript=sample_text.replace("and there is always a free table by the window", "")
    )
    assert (texts(supplied.words), supplied.pauses) == (texts(analysis.words), analysis.pauses)


@pytest.mark.parametrize(
    "text", ["Seven purple giraffes juggled quickly beside enormous volcanoes.", "你好", "so " * 5000]
)
def test_a_transcript_that_does_not_fit_is_flagged_and_not_used(text, acoustics, analysis):
    supplied = analyse_acoustics(acoustics, transcript=text)
    assert [flag.code for flag in supplied.flags] == ["transcript_mismatch"]
    assert supplied.words == analysis.words


def test_an_analysis_survives_storage(analysis):
    stored = Analysis.from_bytes(analysis.to_bytes())
    assert (stored.words, stored.syllables, stored.pauses) == (analysis.words, analysis.syllables, analysis.pauses)
    np.testing.assert_array_equal(stored.pitch.values, analysis.pitch.values)


def test_a_stored_analysis_gives_the_features_without_the_audio(analysis):
    stored = Analysis.from_bytes(analysis.to_bytes())
    assert Measurement.of(stored).features.to_bytes() == Measurement.of(analysis).features.to_bytes()


@settings(max_examples=20)
@given(
    pieces=st.lists(
        st.tuples(st.floats(0, 16), st.floats(0.001, 0.8), st.sampled_from([0, 0.01, 1, -8])), min_size=1, max_size=4
    )
)
def test_any_scraps_of_sound_give_an_orderly_analysis(pieces, sample_sound):
    sound = np.concatenate([seconds(sample_sound, start, start + length) * gain for start, length, gain in pieces])
    assert_in_order(analyse(Recording(sound.clip(-1, 1).astype(np.float32))))
