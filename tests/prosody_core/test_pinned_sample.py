"""The bundled sample's result is pinned, so that no change to it ships under an old version number.

`python -m tests.prosody_core.test_pinned_sample` pins it afresh.
"""

import json
from importlib.resources import files
from pathlib import Path

import pytest

import prosody_core
from prosody_core.pipeline import score
from prosody_core.versions import ANALYSIS_VERSION, FEATURES_VERSION

PINNED = Path(__file__).with_name("pinned_sample.json")

# Other processors round the speech model's sums differently.
TIME_TOLERANCE_SECONDS = 0.035
SCORE_TOLERANCE = 0.15
METRIC_TOLERANCE = {"rel": 0.08, "abs": 0.04}
MOST_CHANGED_STRESSES = 2

REPIN = "Then run `python -m tests.prosody_core.test_pinned_sample`."
RAISE_ANALYSIS = f"The analysis has changed. Raise ANALYSIS_VERSION in prosody_core/versions.py. {REPIN}"
RAISE_FEATURES = f"The features have changed. Raise FEATURES_VERSION in prosody_core/versions.py. {REPIN}"
RENAME_MODEL = f"The scores have changed. Unless a version was raised, give the default model a new name. {REPIN}"


def describe(result):
    full = result.to_dict()
    return {
        "versions": {"analysis": ANALYSIS_VERSION, "features": FEATURES_VERSION, "model": full["model"]},
        "words": " ".join(word["text"] for word in full["words"]),
        "word_times": [time for word in full["words"] for time in (word["start"], word["end"])],
        "pause_times": [time for pause in full["pauses"] for time in (pause["start"], pause["end"])],
        "stresses": "".join(str(int(syllable["stressed"])) for syllable in full["syllables"]),
        "tones": [syllable["tone"] for syllable in full["syllables"] if syllable["tone"]],
        "metrics": {name: value for name, value in full["metrics"].items() if value is not None},
        "scores": full["scores"],
    }


@pytest.fixture(scope="module")
def found(sample_measurement):
    return describe(score(sample_measurement))


@pytest.fixture(scope="module")
def pinned():
    return json.loads(PINNED.read_text())


def test_the_pin_is_of_the_present_versions(found, pinned):
    assert found["versions"] == pinned["versions"], f"A version was raised. {REPIN}"


def test_the_words_and_events_are_as_pinned(found, pinned):
    assert (found["words"], found["tones"]) == (pinned["words"], pinned["tones"]), RAISE_ANALYSIS
    for times in ("word_times", "pause_times"):
        assert found[times] == pytest.approx(pinned[times], abs=TIME_TOLERANCE_SECONDS), RAISE_ANALYSIS
    assert len(found["stresses"]) == len(pinned["stresses"]), RAISE_ANALYSIS
    assert sum(map(str.__ne__, found["stresses"], pinned["stresses"], strict=False)) <= MOST_CHANGED_STRESSES, (
        RAISE_ANALYSIS
    )


def test_the_metrics_are_as_pinned(found, pinned):
    assert found["metrics"] == pytest.approx(pinned["metrics"], **METRIC_TOLERANCE), RAISE_FEATURES


def test_the_scores_are_as_pinned(found, pinned):
    assert found["scores"] == pytest.approx(pinned["scores"], abs=SCORE_TOLERANCE), RENAME_MODEL


if __name__ == "__main__":
    described = describe(prosody_core.score_file(str(files("prosody_core") / "data" / "sample.opus")))
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in described.items())
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
