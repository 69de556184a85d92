import numpy as np
import pytest

from prosody_core.analysis.signal.pitch import mend_octaves, track_pitch_and_intensity
from prosody_core.audio.recording import SAMPLE_RATE
from tests.sounds import buzz, track_pitch


@pytest.mark.parametrize("hertz", [80, 120, 220, 420])
def test_men_women_and_children_are_tracked(hertz):
    glide = np.geomspace(hertz, 1.5 * hertz, SAMPLE_RATE)
    np.testing.assert_allclose(track_pitch(buzz(glide)).values[5:-5], glide[80::160][5:-5], rtol=0.01)


def test_contours_keep_the_recordings_clock():
    sound = np.pad(buzz(np.full(SAMPLE_RATE, 150)), (SAMPLE_RATE // 2, 3210))
    pitch, intensity = track_pitch_and_intensity(sound)
    assert len(pitch.values) == len(intensity.values) == 170
    for sounding in (np.isfinite(pitch.values), intensity.values > intensity.values.max() - 3):
        assert pitch.times[sounding].mean() == pytest.approx(1, abs=0.006)


def test_mains_hum_is_not_the_voice():
    voice = np.pad(buzz(np.full(SAMPLE_RATE, 200)), SAMPLE_RATE)
    hum = 0.02 * np.sin(2 * np.pi * 60 * np.arange(len(voice)) / SAMPLE_RATE)
    assert np.nanmin(track_pitch(voice + hum.astype(np.float32)).values) > 190


@pytest.mark.parametrize("error", [2, 0.5])
def test_an_octave_leap_is_folded_back(error):
    true = np.linspace(190, 210, 100)
    tracked = true.copy()
    tracked[40:55] *= error
    np.testing.assert_allclose(mend_octaves(tracked), true)


def test_a_true_rise_of_an_octave_stays():
    rise = np.r_[np.full(80, 100.0), np.geomspace(100, 210, 20)]
    np.testing.assert_allclose(mend_octaves(rise), rise)
