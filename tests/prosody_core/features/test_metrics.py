import json
from dataclasses import replace
from math import log, sqrt, tanh
from pathlib import Path

import numpy as np
import pytest

from prosody_core.analysis.types import UNCLEAR, Contour
from prosody_core.features.metrics import METRICS, compute_metrics, markdown_table
from tests.prosody_core.features.test_accuracies import BY_HAND as ACCURACIES
from tests.scripted import Say, Um, Wait, script

pytestmark = pytest.mark.filterwarnings("error")

# 5 s of speech: 8 words, 10 syllables of 0.2 s, 2.5 s of silence and a 0.5 s filler.
# Silences of 0.2, 0.5, 0.7 and 1.1 s, of which only the last two are long, leave 5 runs and 3 chunks.
FLUENCY = (
    Say("i", abandoned=True), Wait(0.2, within_phrase=True), Say("i"), Say("study"), Say("", tone="L-H%"),
    Wait(0.7), Um(0.5), Say("at"), Wait(0.5, within_phrase=True), Say("home", tone="L-L%"),
    Wait(1.1), Say("every"), Say(""), Say("day"), Say("now", tone="L-L%"),
)  # fmt: skip
FLUENCY_BY_HAND = {
    "words_per_second": 8 / 5,
    "syllables_per_second": 10 / 5,
    "articulation_rate": 10 / 2,
    "mean_length_of_run": 10 / 5,
    "words_per_chunk": 8 / 3,
    "seconds_per_chunk": (1.0 + 1.4 + 0.8) / 3,
    "pause_time_share": 2.5 / 5,
    "silences_per_word": 4 / 8,
    "silences_per_second": 4 / 5,
    "mean_silence_seconds": 0.625,
    "silence_sd_seconds": sqrt((0.425**2 + 0.125**2 + 0.075**2 + 0.475**2) / 4),
    "long_pauses_per_word": 2 / 8,
    "mean_long_pause_seconds": 0.9,
    "long_pause_sd_seconds": 0.2,
    "within_phrase_pauses_per_word": 2 / 8,
    "between_phrase_pauses_per_word": 2 / 8,
    "within_phrase_pause_share": 2 / 4,
    "within_phrase_pause_time_share": 0.7 / 5,
    "disfluencies_per_second": 2 / 5,
    "fillers_per_word": 1 / 8,
    "repeats_per_word": 1 / 8,
    "syllables_between_boundaries": (2 + 4) / 2,
    "boundaries_per_syllable": 3 / 10,
}

TONE_AT = {"L-L%": (0, 2, 5, 9, 29), "L-H%": (1, 7, 11, 16), "H-L%": (3, 4, 20), "H-H%": (6, 18)}
TONES = [Say(tone=next((tone for tone, at in TONE_AT.items() if index in at), None)) for index in range(30)]
TONES_BY_HAND = {
    "syllables_between_final_falls": (2 + 3 + 4 + 20) / 4,
    "syllables_between_low_rises": (6 + 4 + 5) / 3,
    "syllables_between_level_endings": (1 + 16) / 2,
    "syllables_between_high_rises": 12,
    "final_falls_per_syllable": 5 / 30,
    "low_rises_per_syllable": 4 / 30,
    "level_endings_per_syllable": 3 / 30,
    "high_rises_per_syllable": 2 / 30,
    "final_fall_share": 5 / 14,
    "low_rise_share": 4 / 14,
    "level_ending_share": 3 / 14,
    "high_rise_share": 2 / 14,
}

# Twelve equal thirds of vowels at 0 0 0, 4 5 6, 2 2 2 and 5 3 1 semitones. The filler's 400 Hz is outside any word.
PITCH = (
    Say("the", vowel=0.12, lexical_stress=0, semitones=0), Say("table", vowel=0.12, semitones=(4, 5, 6)),
    Say("", vowel=0.12, lexical_stress=0, semitones=2), Um(), Say("fell", vowel=0.12, semitones=(5, 3, 1), tone="L-L%"),
)  # fmt: skip
PITCH_BY_HAND = {
    "pitch_range_semitones": 6,
    "pitch_sd_semitones": sqrt((16 + 25 + 36 + 3 * 4 + 25 + 9 + 1) / 12 - 2.5**2),
    "pitch_step_semitones": (5 + 3 + 1) / 3,
    "pitch_glide_semitones": (0 + 2 + 0 + 4) / 4,
    "stress_pitch_lift_semitones": (5 + 3) / 2 - (0 + 2) / 2,
    "final_movement_semitones": 4,
}

# The pause parts the third syllable from the fourth, which leaves four pairs.
RHYTHM = (
    Say("the", 0.1, 0.05, 0, decibels=56), Say("table", 0.3, 0.15, 1, decibels=70, stressed=True),
    Say("", 0.2, 0.05, 0, decibels=60), Wait(1),
    Say("was", 0.1, 0.10, 1, decibels=58), Say("quite", 0.3, 0.10, 1, decibels=66, stressed=True),
    Say("big", 0.2, 0.15, 1, decibels=68, stressed=True),
)  # fmt: skip
RHYTHM_BY_HAND = {
    "vowel_npvi": (100 + 100 + 0 + 40) / 4,
    "syllable_npvi": (100 + 40 + 100 + 40) / 4,
    "vowel_varco": 100 * sqrt(4 * 0.05**2 / 6) / 0.1,
    "syllable_varco": 100 * sqrt(4 * 0.1**2 / 6) / 0.2,
    "vowel_percent": 100 * 0.6 / 1.2,
    "stress_duration_contrast": log(0.15 * 0.10 * 0.15) / 3 - log(0.05),
    "content_duration_contrast": log(0.3 * 0.2) / 2 - log(0.1),
    "stress_loudness_contrast_db": 68 - 58,
    "content_loudness_contrast_db": 68 - 57,
    # These two start from nine pairs of a typical learner's syllables.
    "strong_syllable_length": (log(0.3 * 0.3 * 0.2 / (0.1 * 0.2 * 0.1)) + 9 * 0.3) / (3 + 9),
    "strong_syllable_loudness_db": (3 * (68 - 58) + 9 * 1.6) / (3 + 9),
    "stresses_per_syllable": 3 / 6,
    "syllables_between_stresses": (3 + 1) / 2,
    "stress_interval_seconds": (0.65 + 0.15) / 2,
    "stress_interval_varco": 100 * 0.25 / 0.4,
}
RUSHED = [Say(seconds=0.125)] * 8

# Where natives take 0.1, 0.2 and 0.4 s, this speaker takes 0.2, 0.2 and 0.8: twice, once and twice as long.
NATIVE_SECONDS, NATIVE_SPREAD = np.array([0.1, 0.2, 0.4]), 0.25
TIMED = (Say("the", 0.2, 0.2, lexical_stress=0), Say(seconds=0.2, vowel=0.2), Say(seconds=0.8, vowel=0.8))
# The newer figures start from twelve syllables of a typical learner's.
TIMED_BY_HAND = {
    "native_timing_misfit": log(2) * (1 / 3 + 2 / 3 + 1 / 3) / 3,
    "native_timing_contrast": 1,
    "vowel_timing_error": (log(2) * (1 / 3 + 2 / 3 + 1 / 3) / NATIVE_SPREAD + 12 * 1.2) / (3 + 12),
    "long_short_alternation": ((0 + tanh(3 * log(4))) / tanh(3 * log(2)) + 12 * 0.62) / (2 + 12),
    "weak_vowel_stretch": (log(2) / 3 + 12 * 0.2) / (1 + 12),
    "syllable_length_variety": (3 * (log(2) * sqrt(8) / 3 + 0.15) / (log(2) * sqrt(2 / 3) + 0.15) + 2) / (3 + 2),
}
AGAINST_NATIVES = (
    *("tune_agreement", "pitch_movement_agreement", "unaccented_pitch_movement", "tune_continuity"),
    *("consonant_timing_error", "syllable_timing_agreement"),
)
"""These need real words, and are in test_against_natives.py."""

EXAMPLES = (
    *((FLUENCY, FLUENCY_BY_HAND), (TONES, TONES_BY_HAND), (PITCH, PITCH_BY_HAND), (RHYTHM, RHYTHM_BY_HAND)),
    *((RUSHED, {"rushing": 8 - 5.5}), (TIMED, TIMED_BY_HAND)),
)
BY_HAND = {name: (steps, value) for steps, values in EXAMPLES for name, value in values.items()}
EVERYTHING = (*FLUENCY, *TONES, *PITCH, *RHYTHM)


def family(metrics, name):
    return {key: value for key, value in metrics.items() if METRICS[key].family == name and not METRICS[key].mixed}


@pytest.mark.parametrize("name", [name for name in METRICS if name not in (*AGAINST_NATIVES, *ACCURACIES)])
def test_against_an_example_worked_out_by_hand(name, monkeypatch):
    steps, expected = BY_HAND[name]
    if steps is TIMED:
        norms = np.log(NATIVE_SECONDS), NATIVE_SPREAD
        monkeypatch.setattr("prosody_core.features.native_timing.native_norms", lambda *_: norms)
    assert compute_metrics(script(*steps))[name] == pytest.approx(expected)


def test_all_26_of_the_papers_metrics_are_there():
    fluency = "silmean silstddv silpsec longpmn longpstddv silpwd wpsec wdpchk secpchk dpsec"
    tones = [tone + kind for tone in ("LL", "LH", "HL", "HH") for kind in ("dist", "rate", "2tone")]
    expected = [*fluency.split(), *tones, "tonedist", "tonerate", "stressdist", "stressrate"]
    assert sorted(metric.paper_name for metric in METRICS.values() if metric.paper_name) == sorted(expected)


def test_no_speech_gives_no_numbers():
    assert compute_metrics(script()) == dict.fromkeys(METRICS)


def test_what_did_not_happen_has_a_rate_of_zero_but_no_mean():
    metrics = compute_metrics(script(Say(semitones=np.nan)))
    assert metrics["silences_per_word"] == metrics["high_rises_per_syllable"] == 0
    undefined = ("mean_silence_seconds", "high_rise_share", "syllables_between_stresses", "vowel_npvi", "vowel_varco")
    assert [metrics[name] for name in (*undefined, *PITCH_BY_HAND)] == [None] * 11


@pytest.mark.parametrize("steps", [[Um()], [Say()], [Say(), Wait(1), Um()], EVERYTHING])
def test_values_are_plain_finite_numbers(steps):
    empty = Contour(np.zeros(0, np.float32))
    for analysis in (script(*steps), replace(script(*steps), pitch=empty, intensity=empty)):
        metrics = compute_metrics(analysis)
        assert {type(value) for value in metrics.values()} <= {float, type(None)}
        assert json.loads(json.dumps(metrics, allow_nan=False)) == metrics


def test_quiet_at_the_ends_changes_nothing():
    assert compute_metrics(script(*EVERYTHING, margin=30)) == pytest.approx(compute_metrics(script(*EVERYTHING)))


def test_nothing_grows_with_the_responses_length():
    shorter, longer = (compute_metrics(script(*EVERYTHING * times)) for times in (16, 64))
    known = {name: value for name, value in shorter.items() if value is not None}
    assert {name: longer[name] for name in known} == pytest.approx(known, rel=0.06, abs=0.02)


def test_a_stray_octave_jump_hardly_moves_the_pitch_metrics():
    steps = [Say(semitones=index % 3 * 2, lexical_stress=index % 2) for index in range(60)]
    clean = compute_metrics(script(*steps))
    steps[31] = replace(steps[31], semitones=24)
    assert family(compute_metrics(script(*steps)), "intonation") == pytest.approx(family(clean, "intonation"), abs=0.1)


def test_an_unrecognised_word_has_no_dictionary_stress():
    plain = compute_metrics(script(*RHYTHM))
    unclear = compute_metrics(script(*RHYTHM, Say(UNCLEAR, 0.9, 0.8, lexical_stress=0, semitones=5, decibels=80)))
    for name in METRICS:
        if ("contrast" in name or "lift" in name) and "native" not in name:
            assert unclear[name] == pytest.approx(plain[name])


def test_a_childs_pitch_gives_the_same_metrics():
    analysis = script(*EVERYTHING)
    higher = replace(analysis, pitch=Contour(analysis.pitch.values * 2.7))
    assert compute_metrics(higher) == pytest.approx(compute_metrics(analysis))


@pytest.mark.parametrize(
    ("moved", "change"),
    [
        ("intonation", lambda step: replace(step, semitones=0) if isinstance(step, Say) else step),
        ("fluency", lambda step: replace(step, seconds=step.seconds + 1) if isinstance(step, Wait) else step),
        ("rhythm", lambda step: replace(step, decibels=60) if isinstance(step, Say) else step),
    ],
)
def test_each_family_has_its_own_evidence(moved, change):
    before, after = compute_metrics(script(*EVERYTHING)), compute_metrics(script(*map(change, EVERYTHING)))
    for name in ("fluency", "intonation", "rhythm"):
        assert (family(after, name) == pytest.approx(family(before, name))) == (name != moved)


def test_the_docs_table_is_current():
    page = Path(__file__).parents[3] / "docs" / "metrics.md"
    assert f"\n\n{markdown_table()}\n\n" in page.read_text(), "paste in `python -m prosody_core.features.metrics`"
