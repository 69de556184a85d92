"""The default model's whole fit, and the other training steps, on corpora made from the synthetic sample."""

import csv
import json
import wave

import numpy as np
import pytest
from safetensors.numpy import load_file

from prosody_core.analysis.screening.connected_speech import WORD_ORDER_FILE
from prosody_core.analysis.speakers.network import WEIGHTS_FILE as SPEAKERS_FILE
from prosody_core.analysis.words.verification import WEIGHTS_FILE as VERIFIER_FILE
from prosody_core.audio.noise import coloured_noise
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.features.metrics import METRICS
from prosody_core.model.model import DEFAULT_MODEL_FILE, Model
from prosody_core.model.scores import SUBSCORES
from prosody_core.network import load_weights
from prosody_core.pipeline import score
from prosody_core.training import steps
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import resample
from prosody_core.training.manipulations import speed_up
from prosody_core.training.non_speech import non_speech
from tests.sounds import seconds

CLIPS = {"When I get tired I take a short walk": (9.2, 11.9), "I think the best place to study": (0, 2.1)}


def save(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path.name


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def corpora(tmp_path, sample_sound):
    """Three voices, each saying two sentences at a pace that decides their ratings."""
    rng, learners, labels = np.random.default_rng(0), tmp_path / "speechocean762", []
    for speaker, (pace, rating) in enumerate({1.0: 9, 0.7: 6, 0.55: 4}.items(), 1):
        for number, (text, times) in enumerate(CLIPS.items()):
            sound = speed_up(resample(seconds(sample_sound, *times), 20, 19 + speaker), speed=pace)
            file = save(learners / f"{speaker}-{number}.wav", sound)
            who = {"file": file, "split": "train", "speaker": speaker, "age": 30, "gender": "f", "text": text}
            labels.append(who | dict.fromkeys(("accuracy", "fluency", "prosodic"), rating))
    write_table(learners / "labels.csv", labels)
    panel = [
        {
            "file": row["file"],
            "rater": f"r{lean + 2}",
            "fluency": row["fluency"] + lean,
            "prosodic": row["prosodic"] + lean,
        }
        for row in labels
        for lean in (-1, 0, 1)
    ]
    write_table(learners / "ratings.csv", panel)
    native = save(tmp_path / "librispeech" / "reading.wav", sample_sound)
    write_table(tmp_path / "librispeech" / "labels.csv", [{"file": native, "speaker": 101, "text": ""}])
    sounds = {
        "music": non_speech("music", rng, seconds=45),
        "noise": non_speech("knocks", rng, seconds=5),
        "room": np.r_[1, coloured_noise(4000, rng) * np.logspace(-2, -4, 4000)],
    }
    rows = [
        {"file": save(tmp_path / "backgrounds" / f"{kind}.wav", sound), "kind": kind} for kind, sound in sounds.items()
    ]
    write_table(tmp_path / "backgrounds" / "labels.csv", rows)
    return tmp_path


def test_the_fit_gives_a_model_that_follows_the_ratings(corpora, sample_measurement):
    steps.default_model(steps.Job(corpora, AcousticsCache(None), corpora, jobs=1))
    model = Model.from_json((corpora / DEFAULT_MODEL_FILE).read_bytes())
    assert (model.training["responses"], model.training["speakers"]) == (6, 3)
    assert model.evaluation["fluency"]["r"] > 0.5
    assert list(model.subscores) == list(SUBSCORES)
    for curve in (curve for subscore in model.subscores.values() for curve in subscore.curves):
        assert (METRICS[curve.metric].direction * np.diff(curve.points) > 0).all()
    result = score(sample_measurement, model)
    assert result.verdict.interval[0] < result.scores["delivery"] > 7


def test_word_order_is_counted_from_the_texts(corpora):
    steps.word_order(steps.Job(corpora, AcousticsCache(None), corpora, jobs=1))
    after_get = json.loads((corpora / WORD_ORDER_FILE).read_text())["get"]
    assert after_get["tired"] > 0 > after_get[""]


@pytest.mark.parametrize(("step", "file"), [(steps.word_verifier, VERIFIER_FILE), (steps.speakers, SPEAKERS_FILE)])
def test_a_step_makes_weights_like_the_shipped_ones(step, file, corpora):
    if step is steps.speakers:
        pytest.importorskip("torch")
    step(steps.Job(corpora, AcousticsCache(corpora / "cache"), corpora, jobs=1))
    made = load_file(corpora / file)
    assert {name: each.shape for name, each in made.items()} == {
        name: each.shape for name, each in load_weights(file).items()
    }
    assert all(np.isfinite(each).all() for each in made.values())
