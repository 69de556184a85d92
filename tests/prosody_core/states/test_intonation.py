import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosody_core.analysis.types import Contour
from prosody_core.states import momel
from prosody_core.states.intsint import code_targets

TIMES = np.array([0.005, 0.35, 0.7, 1.05, 1.4, 1.755])
HZ = np.array([150.0, 220, 130, 190, 110, 240])


def spline():
    return momel.resynthesise(TIMES, HZ, Contour(np.empty(176)).times)


def test_the_spline_is_two_parabolas_between_targets():
    heights = momel.resynthesise(
        np.array([0.0, 1.0]), np.array([100.0, 200.0]), np.array([-1, 0, 0.25, 0.5, 0.75, 1, 2])
    )
    assert heights.tolist() == [100, 100, 112.5, 150, 187.5, 200, 200]


def test_the_error_is_in_semitones_over_voiced_frames():
    pitch = Contour(np.array([200, np.nan, 200, 200]))
    assert momel.resynthesis_error(pitch, np.array([0.0, 1.0]), np.array([100.0, 100.0])) == pytest.approx(12)


def test_the_targets_of_a_spline_are_recovered_despite_consonants():
    hz = spline()
    hz[15:22] = hz[84:92] = np.nan
    hz[50:54] *= 0.88
    hz[120] *= 1.3
    times, heights = momel.find_targets(Contour(hz))
    for time, height in zip(TIMES, HZ, strict=True):
        nearest = np.abs(times - time).argmin()
        assert times[nearest] == pytest.approx(time, abs=0.05)
        assert heights[nearest] == pytest.approx(height, rel=0.04)
    assert len(times) <= len(TIMES) + 2
    assert momel.resynthesis_error(Contour(spline()), times, heights) < 0.5


def test_a_final_rise_gets_a_target():
    times, heights = momel.find_targets(Contour(np.r_[np.full(60, 120.0), np.linspace(120, 220, 25)]))
    assert (times[-1], heights[-1]) == pytest.approx((0.845, 216), rel=0.01)
    assert code_targets(times, heights).tones[-1] == "T"


@given(st.lists(st.one_of(st.just(np.nan), st.floats(60, 700)), max_size=120))
def test_any_contour_gives_ordered_targets_or_none(values):
    times, heights = momel.find_targets(Contour(np.array(values)))
    assert len(times) != 1
    assert (np.diff(times) > 0).all()
    assert ((heights > 50) & (heights < 800)).all()


def test_tones_are_recovered_from_the_targets_that_they_define():
    # Octaves from a key of 150 Hz in a span of one octave: H is halfway to the top, U a quarter of the way.
    octaves = np.array([0, 0.5, 0, 0.125, -0.5, 0, 0, -0.125])
    coding = code_targets(np.arange(8) * 0.2, 150 * 2**octaves)
    assert coding.tones == "MTLUBHSD"
    assert (coding.key_hz, coding.span_octaves) == pytest.approx((150, 1))
    assert coding.hz == pytest.approx(150 * 2**octaves)


def test_a_tone_after_a_pause_is_absolute():
    assert code_targets(np.array([0, 0.2, 0.4, 1.5]), np.array([150, 212, 106, 150])).tones == "MTBM"
