import numpy as np
import pytest
from scipy.signal import lfilter

from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.states.measures import measure_utterance
from prosody_core.states.utterances import Utterance
from tests.prosody_core.states.builders import hum, spoken


def measure(analysis, samples=None, span=None):
    samples = hum(analysis.pitch.values, 0) if samples is None else samples
    return measure_utterance(Utterance(*(span or (0, analysis.duration)), analysis), Recording(samples))


def vowel(period_wobble=0.0, amplitude_wobble=0.0):
    """Pulses at 150 Hz through resonances at 500, 1500, 2500, 3500 and 4500 Hz."""
    random = np.random.default_rng(0)
    instants = np.cumsum(SAMPLE_RATE / 150 * (1 + period_wobble * random.normal(size=170)))
    sizes = 1 + amplitude_wobble * random.normal(size=170)
    samples = lfilter([1], [1, -0.95], np.sinc(np.arange(round(1.2 * SAMPLE_RATE))[:, None] - instants) @ sizes)
    for hz in range(500, 5000, 1000):
        samples = lfilter([1], [1, -2 * 0.98 * np.cos(2 * np.pi * hz / SAMPLE_RATE), 0.98**2], samples)
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def test_a_steady_rise():
    measures = measure(spoken(("a b c d", (0, 12))))
    expected = {"pitch_mean": 13.02, "pitch_slope": 10.08, "pitch_end_slope": 10.08, "pitch_end_change": 1.92}
    expected |= {"pitch_rise_count": 1, "pitch_rise_max": 12, "pitch_fall_count": 0, "pitch_end_rising_share": 1}
    expected |= {"loudness_mean": 70, "timing_seconds": 1.2, "timing_voiced_share": 1}
    assert {name: measures[name] for name in expected} == pytest.approx(expected, abs=0.05)
    assert np.isnan(measures["pitch_fall_max"])


def test_edges_and_pauses():
    measures = measure(spoken(("a b", (0, 6, 2)), 0.2, ("c d", (2, 4, -6)), 0.4, ("e", (-6, -6))))
    expected = {"pitch_rise_count": 2, "pitch_rise_mean": 4, "pitch_fall_count": 2, "pitch_fall_max": 10}
    expected |= {"timing_pause_count": 2, "timing_pause_total": 0.6, "timing_pause_max": 0.4}
    expected |= {"timing_phonation_share": 1.5 / 2.1, "timing_voice_break_mean": 0.3}
    assert {name: measures[name] for name in expected} == pytest.approx(expected, rel=0.06)


def test_formants_jitter_and_shimmer():
    analysis = spoken(("a b c d", (0, 0)))
    steady = measure(analysis, vowel())
    assert [steady[f"voice_f{number}_mean"] for number in (1, 2, 3)] == pytest.approx([500, 1500, 2500], rel=0.08)
    assert steady["voice_jitter"] < 0.002
    assert steady["voice_shimmer"] < 0.02
    # Neighbours drawn with a deviation of s differ by 1.13 s on average.
    assert measure(analysis, vowel(period_wobble=0.01))["voice_jitter"] == pytest.approx(0.0113, rel=0.4)
    assert measure(analysis, vowel(amplitude_wobble=0.08))["voice_shimmer"] == pytest.approx(0.09, rel=0.4)


@pytest.mark.parametrize("span", [(0, 0.5), (0.6, 0.62), (0.6, 0.601)])
def test_a_silent_or_tiny_span_has_the_same_names(span):
    analysis = spoken(0.5, ("a b", (0, 2)))
    measures = measure(analysis, span=span)
    assert list(measures) == list(measure(analysis))
    assert np.isnan([measures["voice_jitter"], measures["pitch_slope"]]).all()
