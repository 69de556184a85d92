"""The tune and timing metrics, on the bundled sample with its analysis altered."""

from dataclasses import replace

import numpy as np
import pytest

from prosody_core.analysis.types import UNCLEAR, Analysis, Contour
from prosody_core.features.metrics import compute_metrics
from prosody_core.features.summaries import correlation, neighbours_mean, steadied, weighted_mean
from prosody_core.features.tune import trace_tune
from prosody_core.training import tunes
from tests.scripted import Say, script

pytestmark = pytest.mark.filterwarnings("error")

TUNE = ("tune_agreement", "pitch_movement_agreement", "unaccented_pitch_movement", "tune_continuity")
TIMING = (
    *("vowel_timing_error", "consonant_timing_error"),
    *("syllable_timing_agreement", "long_short_alternation", "weak_vowel_stretch"),
)


@pytest.fixture(scope="module")
def sample(sample_measurement):
    return sample_measurement.analysis


def moves(before, after):
    old, new = compute_metrics(before), compute_metrics(after)
    return {name: new[name] - old[name] for name in (*TUNE, *TIMING)}


def largest(moved, names):
    return max(abs(moved[name]) for name in names)


def retimed(analysis, old, new):
    """What happened at the times `old` now happens at `new`."""

    def move(span, **changes):
        start, end = np.interp((span.start, span.end), old, new).tolist()
        return replace(span, start=start, end=end, **changes)

    sources = (np.interp(np.arange(0.005, new[-1], 0.01), new, old) * 100).astype(int)
    return replace(
        analysis,
        **{name: tuple(map(move, getattr(analysis, name))) for name in ("words", "phones", "pauses")},
        **{name: Contour(getattr(analysis, name).values.take(sources, mode="clip")) for name in ("pitch", "intensity")},
        syllables=tuple(move(each, nucleus=move(each.nucleus)) for each in analysis.syllables),
    )


@pytest.mark.parametrize(
    "change",
    [tunes.inverted, tunes.backwards, lambda pitch: tunes.wobble(pitch, np.random.default_rng(0))],
    ids=["inverted", "backwards", "wobble"],
)
def test_a_wrong_tune_of_the_same_width_agrees_less(sample, change):
    moved = moves(sample, replace(sample, pitch=change(sample.pitch)))
    assert moved["tune_agreement"] < -0.15
    assert largest(moved, TIMING) == 0


def test_a_monotone_is_worse_by_every_measure(sample):
    moved = moves(sample, replace(sample, pitch=tunes.scaled(sample.pitch, 0.01)))
    assert max(moved["tune_agreement"], moved["pitch_movement_agreement"], moved["tune_continuity"]) < -0.1
    assert moved["unaccented_pitch_movement"] > 0


@pytest.mark.parametrize("factor", [0.7, 1.3])
def test_a_calm_or_lively_voice_has_the_same_tune(sample, factor):
    assert largest(moves(sample, replace(sample, pitch=tunes.scaled(sample.pitch, factor))), TUNE) < 0.04


def test_rising_at_the_ends_of_phrases_is_the_speakers_choice(sample):
    marked = tuple(replace(each, tone=each.tone and "H-H%") for each in sample.syllables)
    rising = replace(sample, pitch=tunes.uptalk(sample), syllables=marked)
    assert moves(sample, rising)["tune_agreement"] > -0.05


def test_syllables_of_one_length_lose_their_rhythm_and_keep_their_tune(sample):
    old = np.unique([0, sample.duration, *(time for each in sample.syllables for time in (each.start, each.end))])
    lengths = np.where(np.isin(old[:-1], [each.start for each in sample.syllables]), 0.25, np.diff(old))
    moved = moves(sample, retimed(sample, old, np.r_[0, np.cumsum(lengths)]))
    assert max(moved["long_short_alternation"], moved["syllable_timing_agreement"]) < -0.4
    assert min(moved["vowel_timing_error"], moved["consonant_timing_error"], moved["weak_vowel_stretch"]) > 0.05
    assert largest(moved, TUNE[:2]) < 0.07


def test_pace_is_not_rhythm(sample):
    slower = retimed(sample, (0, sample.duration), (0, 2 * sample.duration))
    assert largest(moves(sample, slower), TIMING) < 1e-6


@pytest.mark.parametrize("text", [UNCLEAR, "the", "elephant"])
def test_no_one_misheard_word_decides_a_metric(sample, text):
    for index in range(0, len(sample.words), 3):
        words = (*sample.words[:index], replace(sample.words[index], text=text), *sample.words[index + 1 :])
        assert largest(moves(sample, replace(sample, words=words)), TIMING) < 0.06


def test_a_doubtful_word_counts_for_less(sample):
    word = max(sample.words, key=lambda word: word.duration)
    held = retimed(sample, (0, word.start, word.end, 99), (0, word.start, word.end + 2, 101))

    def harm(confidence):
        words = tuple(replace(each, confidence=confidence) if each.duration > 2 else each for each in held.words)
        return moves(sample, replace(held, words=words))["vowel_timing_error"]

    assert harm(0.1) < harm(1) / 2


def test_the_drawn_tunes_share_one_scale(sample):
    trace = trace_tune(Analysis.from_bytes(sample.to_bytes()))
    assert [point.start for point in trace] == [syllable.nucleus.start for syllable in sample.syllables]
    said, expected = np.array([(point.said, point.expected) for point in trace], float).T
    assert np.nanmedian(said) == pytest.approx(0, abs=0.01)
    assert correlation(expected, said, noise=0) > 0.3
    assert 0.5 < np.nanstd(expected) / np.nanstd(said) < 2


def test_a_monotone_is_shown_a_tune_that_moves(sample):
    trace = trace_tune(replace(sample, pitch=tunes.scaled(sample.pitch, 0)))
    assert {point.said for point in trace} <= {0, None}
    assert np.ptp([point.expected for point in trace]) > 4


def test_what_is_unknown_is_not_drawn():
    assert trace_tune(script()) == []
    unvoiced, unclear = trace_tune(script(Say(semitones=np.nan), Say(UNCLEAR)))
    assert (unvoiced.said, unclear.expected) == (None, None)


def test_the_summaries_against_examples_worked_out_by_hand():
    values = np.array([1, np.nan, 3, 8])
    assert correlation(values, -2 * values, noise=0) == pytest.approx(-1)
    assert correlation(values, values, noise=np.nanstd(values)) == pytest.approx(0.5**0.5)
    assert correlation(values[:3], values[:3], noise=0) is None
    assert steadied(1, count=3, typical=0.5, prior=2) == pytest.approx(4 / 5)
    assert weighted_mean(values, np.array([2, 9, 1, 0])) == pytest.approx(5 / 3)
    assert neighbours_mean(values, 1) == pytest.approx([np.nan, 2, 8, 3], nan_ok=True)
