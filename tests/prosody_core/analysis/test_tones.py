"""The boundary-tone classifier, on endings drawn by hand."""

import numpy as np
import pytest

from prosody_core.analysis.events.endings import Ending
from prosody_core.analysis.events.tones import classify_tone

HEAD = np.linspace(-1, 1, 50)


def line(points, steps=30):
    return np.interp(np.linspace(0, 1, steps), np.linspace(0, 1, len(points)), points)


def tone(tail, decibels=None):
    return classify_tone(Ending(HEAD, tail, line((70, 70, 62), len(tail)) if decibels is None else decibels))


@pytest.mark.parametrize("steps", [15, 30, 60])
@pytest.mark.parametrize(
    ("points", "expected"),
    [((3, -4), "L-L%"), ((3, -3, 1), "L-H%"), ((0.5, 0.5), "H-L%"), ((-1, 7), "H-H%"), ((-5, -5), "L-L%")],
)
def test_each_tone_at_any_speed(points, expected, steps):
    assert tone(line(points, steps)) == expected


@pytest.mark.parametrize("creak", [(7, 7.5, 6, 8, 7), (np.nan, np.nan, 3, 5, 2, 4), (-14, -15, -12, -13)])
def test_creak_after_a_fall_is_not_a_rise(creak):
    tail = np.r_[line((3, -5), 22), creak]
    assert tone(tail, np.r_[line((72, 64), 22), np.full(len(creak), 52)]) == "L-L%"


def test_a_low_voice_that_relaxes_is_not_rising():
    assert tone(np.r_[line((3, -6), 25), line((-6, -4.5), 5)]) == "L-L%"


def test_a_rise_counts_though_it_fades():
    assert tone(line((-2, -2, -1, 6)), line((74, 70, 60, 50))) == "H-H%"


def test_an_ending_without_pitch_is_low():
    assert tone(np.full(20, np.nan)) == "L-L%"
