import numpy as np
import pytest

from prosody_core.analysis.types import Contour
from prosody_core.states.particles import classify_particle, clean_contour
from tests.prosody_core.states.builders import PARTICLE_SHAPES, hum, melody
from tests.sounds import track_pitch


def damage(hz, fault):
    hz = hz.copy()
    if "gaps" in fault:
        hz[8:12] = hz[33:39] = np.nan
    if "doubled" in fault:
        hz[18:27] *= 2
    if "halved" in fault:
        hz[-14:] /= 2
    return hz


@pytest.mark.parametrize("key_hz", [120, 220])
@pytest.mark.parametrize("fault", ["none", "gaps", "doubled", "halved", "gaps and doubled"])
@pytest.mark.parametrize("shape", PARTICLE_SHAPES)
def test_a_tracked_contour_keeps_its_class_through_gaps_and_octave_jumps(shape, fault, key_hz):
    tracked = track_pitch(hum(melody(PARTICLE_SHAPES[shape], 0.55, key_hz))).values
    assert classify_particle(Contour(damage(tracked[np.isfinite(tracked)], fault))).contour == shape


@pytest.mark.parametrize("shape", PARTICLE_SHAPES)
def test_a_broken_hum_keeps_its_class(shape):
    sound = hum(damage(melody(PARTICLE_SHAPES[shape], 0.55), "gaps and doubled"))
    assert classify_particle(track_pitch(sound)).contour == shape


def test_a_class_has_the_papers_name_and_meaning():
    found = classify_particle(Contour(melody(PARTICLE_SHAPES["fall-rise"], 0.5)))
    assert (found.type, found.meaning) == ("DP4", "confirmation")


def test_a_short_gap_is_filled():
    hz = np.linspace(100, 129, 30)
    hz[12:16] = np.nan
    assert clean_contour(hz) == pytest.approx(np.linspace(100, 129, 30))


def test_only_the_longer_side_of_a_long_gap_or_a_jump_is_kept():
    assert clean_contour(np.r_[np.full(32, 120.0), np.full(22, np.nan), np.full(6, 140.0)]).tolist() == [120] * 32
    assert clean_contour(np.r_[np.full(10, 160.0), np.full(30, 120.0)]).tolist() == [120] * 30


def test_a_steep_slope_is_not_a_jump():
    assert len(clean_contour(np.linspace(150, 400, 20))) == 20


def test_a_brief_dip_before_a_rise_is_left_out():
    assert classify_particle(Contour(150 + 900 * (np.linspace(0, 0.5, 50) - 0.11) ** 2)).contour == "rise"


@pytest.mark.parametrize(
    "hz", [np.empty(0), np.full(9, 120.0), np.r_[np.full(12, 120.0), np.full(20, np.nan), np.full(11, 120.0)]]
)
def test_too_little_contour_has_no_class(hz):
    assert classify_particle(Contour(hz)) is None
