import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from parselmouth.praat import call

from prosody_core.analysis.textgrid import to_textgrid
from prosody_core.detectors.classifiers import Detectors
from prosody_core.detectors.context import describe_history
from prosody_core.errors import InputError
from prosody_core.fitting.detectors import Example, fit_detectors
from prosody_core.fitting.tobi import read_annotation, transfer_labels
from tests.scripted import Say, Wait, script

TUNES = {"L-L%": (0, -2, -4), "L-H%": (-3, -2, 1), "H-L%": (2, 2, 2), "H-H%": (2, 5, 8)}


def speaker(seed, *, honest=True):
    """Stress is heard as loudness, and each tone has its own tune before a pause."""
    chance, steps = random.Random(seed), []
    for _ in range(60):
        stressed, tone = chance.random() < 0.3, chance.choice([*TUNES, *[None] * 8])
        tune = tuple(seed + level + chance.gauss(0, 0.2) for level in TUNES.get(tone, (0, 0, 0)))
        decibels = 50 + 3 * seed + 8 * stressed + chance.gauss(0, 1)
        steps.append(
            Say(semitones=tune, decibels=decibels, stressed=stressed if honest else chance.random() < 0.3, tone=tone)
        )
        steps += [Wait(0.4)] * bool(tone)
    return script(*steps)


def corpus(**options):
    return {Path(f"{seed // 2}/{seed}"): Example.of(speaker(seed, **options)) for seed in range(6)}


def labels(analysis):
    return [(syllable.stressed, syllable.tone) for syllable in analysis.syllables]


@pytest.fixture(scope="module")
def detectors():
    return fit_detectors(corpus())


def test_saved_detectors_label_a_new_speaker(detectors):
    truth = speaker(9)
    wrong = replace(truth, syllables=tuple(replace(one, stressed=True, tone="H-H%") for one in truth.syllables))
    found = Detectors.from_json(detectors.to_json()).apply(wrong)
    assert sum(ours == true for ours, true in zip(labels(found), labels(truth), strict=True)) >= 56
    assert found.words == truth.words


def test_the_evaluation_is_on_held_out_speakers(detectors):
    evaluation = detectors.evaluation
    assert (evaluation["syllables"], evaluation["folds"], evaluation["held_out"]) == (360, 3, "folders")
    assert min(figures["f"] for figures in evaluation["labels"].values()) > 0.8
    assert fit_detectors(corpus(honest=False)).evaluation["labels"]["stressed"]["f"] < 0.4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [[], [Say(semitones=np.nan)], [Say(semitones=TUNES["L-L%"]), Say("", 0.01, 0.01)]])
def test_little_or_no_speech(detectors, steps):
    found = detectors.apply(script(*steps))
    assert len(found.syllables) == len(steps)
    assert not any(syllable.tone for syllable in found.syllables[:-1])


def test_history_looks_back_from_the_next_syllable():
    history = describe_history([True, False, False], ["none", "L-H%", "none"])
    assert history[:10].tolist() == [0, 0, 1, 0, 0, 0, 1, 0, 0, 0]
    assert history[-2:].tolist() == [2, 1]


def test_applying_needs_no_scikit_learn():
    code = "import sys, prosody_core.detectors.classifiers; sys.exit(bool({'sklearn', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_other_files_are_refused(detectors):
    good = detectors.to_json()
    for data in (b"", b"{}", good[:500], good.replace(b'"version":1', b'"version":2'), good.replace(b"<i4", b"bad")):
        with pytest.raises(InputError, match="not a detectors file"):
            Detectors.from_json(data)


def test_too_little_to_fit_on():
    with pytest.raises(InputError, match="At least two"):
        fit_detectors({Path("a"): Example.of(speaker(0))})
    with pytest.raises(InputError, match="are all needed"):
        fit_detectors({Path(name): Example.of(script(Say(), Say())) for name in "ab"})


# Syllables of 0.2 s from 1.0 s: the | ta ble | fell, then after a pause, from 2.3 s: down
SENTENCE = script(Say("the"), Say("table"), Say("", lexical_stress=0), Say("fell"), Wait(0.5), Say("down"))
LABELS = [(False, None), (True, None), (False, None), (True, "H-H%"), (False, "L-L%")]


def textgrid(path, word_tiers, tone_tier, tones, command="Save as text file"):
    grid = call("Create TextGrid", 0, 9, " ".join([tone_tier, *word_tiers]), tone_tier)
    for time, label in tones.items():
        call(grid, "Insert point", 1, time, label)
    for tier, words in enumerate(word_tiers.values(), 2):
        for number, word in enumerate(words, 1):
            call(grid, "Insert boundary", tier, number)
            call(grid, "Set interval text", tier, number, word)
    call(grid, command, str(path))
    return path


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file", "Save as binary file"])
@pytest.mark.parametrize(
    ("word_tiers", "tone_tier", "tones"),
    [
        ({"words": ["sil", "the", "tablé", "fell", "brth", "down"]}, "tones",
         {0.9: "%H", 1.45: "L+H*", 1.46: "HiF0", 1.7: "!H*", 1.79: "!H-H%", 2.35: "*?", 2.6: "L-L%"}),
        ({"Word": "FCCC", "Text": ["the", "tablé", "fell", "down"]}, "Tone",
         {1.3: "H*", 1.58: "L-", 1.65: "H*", 1.72: "H-", 1.81: "H%", 2.4: "L-", 2.45: "L%"}),
    ],
    ids=["one label for each boundary", "separate points"],
)  # fmt: skip
def test_both_tobi_layouts(tmp_path, command, word_tiers, tone_tier, tones):
    annotation = read_annotation(textgrid(tmp_path / "a.TextGrid", word_tiers, tone_tier, tones, command))
    assert annotation.transcript == "the tablé fell down"
    assert labels(transfer_labels(annotation, SENTENCE)) == LABELS


def test_our_own_textgrids_can_be_fitted_on(tmp_path):
    analysis = speaker(0)
    (tmp_path / "a.TextGrid").write_text(to_textgrid(analysis))
    assert labels(transfer_labels(read_annotation(tmp_path / "a.TextGrid"), analysis)) == labels(analysis)


@pytest.mark.parametrize(
    ("tone_tier", "tones", "cause"),
    [("notes", {}, 'no tier named "tones"'), ("tones", {}, "no stress marks"), ("tones", {7: "H*"}, "not near speech")],
)
def test_a_textgrid_that_cannot_be_used_names_the_cause(tmp_path, tone_tier, tones, cause):
    with pytest.raises(InputError, match=cause):
        transfer_labels(read_annotation(textgrid(tmp_path / "a.TextGrid", {}, tone_tier, tones)), SENTENCE)


def test_a_file_that_is_no_textgrid(tmp_path):
    (tmp_path / "a.TextGrid").write_text("some notes")
    with pytest.raises(InputError, match="Praat cannot open it"):
        read_annotation(tmp_path / "a.TextGrid")
