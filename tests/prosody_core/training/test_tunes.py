from dataclasses import replace

import numpy as np
import pytest

from prosody_core.analysis.signal.pitch import track_pitch_and_intensity
from prosody_core.analysis.types import Analysis, Contour, semitones
from prosody_core.training import manipulations, tunes
from tests.prosody_core.states.builders import hum, melody
from tests.scripted import Say, script

PITCH = Contour(np.array([100, np.nan, 200, 400, 200, 200, np.nan]))


def test_inverting_and_reversing_keep_the_silences():
    np.testing.assert_allclose(tunes.inverted(PITCH).values, [400, np.nan, 200, 100, 200, 200, np.nan], rtol=1e-5)
    np.testing.assert_allclose(tunes.backwards(PITCH).values, [200, np.nan, 200, 400, 200, 100, np.nan])


def test_a_wobble_is_as_wide_as_the_tune():
    pitch = Contour(melody((0, 5, -3, 2, -4), seconds=20))
    wobble = tunes.wobble(pitch, np.random.default_rng(0))
    assert semitones(wobble.values).std() == pytest.approx(semitones(pitch.values).std(), rel=0.03)


def test_uptalk_changes_only_the_ending():
    analysis = script(Say(semitones=2), Say(semitones=(3, -3), tone="L-L%"))
    rising = replace(analysis, pitch=tunes.uptalk(analysis))
    first, last = (semitones(rising.pitch.between(each.nucleus.start, each.end)) for each in analysis.syllables)
    assert first == pytest.approx(2, abs=1e-3)
    assert (np.diff(last) > 0).all()


def test_an_inverted_tune_is_heard_inverted():
    samples = hum(melody((-3, 4, -2), seconds=1))
    before = Analysis(1.6, *track_pitch_and_intensity(samples))
    after, _ = track_pitch_and_intensity(manipulations.invert_tune(samples, before))
    assert np.nanmedian(np.abs(semitones(after.values) - semitones(tunes.inverted(before.pitch).values))) < 0.2
