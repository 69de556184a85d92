"""`train` and `evaluate` on a rated folder."""

import json
import os
import shutil
import subprocess
import sys
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from prosody_core.errors import Notice
from prosody_core.evaluation import measuring
from prosody_core.evaluation.measuring import FeatureCache
from prosody_core.model.model import Model, default_model
from tests.factories import wav_bytes


@pytest.fixture
def folder(tmp_path, graded_features):
    """Thirty recordings whose features are in the cache beside them."""
    cache, rows = FeatureCache(tmp_path / "cache"), ["File;Speaker;Split;Band"]
    for number, (features, rating) in enumerate(graded_features):
        audio = tmp_path / f"{number}.wav"
        audio.write_bytes(wav_bytes(0.01, 100 + number))
        cache.write(cache.entry(audio, None), features)
        rows.append(
            f"{audio.name};s{number // 2};{'train' if number < 22 else 'test'};{rating:.1f}".replace(".0", ",0")
        )
    (tmp_path / "marks.csv").write_text("\n".join(rows))
    return tmp_path


def run(command, folder, *arguments):
    output = StringIO()
    call_command(command, folder, f"--cache={folder / 'cache'}", *arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


def test_the_suggested_command_can_be_pasted(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert "score --model 'my model.json'" in run("train", folder, "--output=my model.json")


def test_train_on_one_split_and_evaluate_on_the_other(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert "own-1 is in own-1.json" in run("train", folder, "--scale=1-4", "--report=train.html")
    model = Model.from_json((folder / "own-1.json").read_bytes())
    assert (model.scale.levels, model.training["responses"]) == ((1, 2, 3, 4), 22)
    assert "Quadratic weighted kappa" in (folder / "train.html").read_text()
    with pytest.raises(CommandError, match=r"own-1\.json exists"):
        run("train", folder)

    found = json.loads(run("evaluate", folder, "--model=own-1.json", "--json"))["scores"]["delivery"]["responses"]
    assert (found["count"], found["statistics"]["adjacent"]["value"]) == (8, 1)
    assert "these figures flatter it" in run("evaluate", folder, "--model=own-1.json", "--split=train")


def test_ratings_from_1_to_4_are_not_taken_for_low_ones_out_of_10(folder):
    found = json.loads(run("evaluate", folder, "--split=all", "--json"))
    assert found["rating_scale"] == {"low": 1, "high": 4, "step": 1, "name": ""}
    assert set(found["scores"]["delivery"]["responses"]["statistics"]) == {"r", "spearman"}


def test_a_folder_can_train_a_platforms_model(folder, platform):
    run("train", folder, "--platform=Acme", "--split=all")
    assert platform.stored_models.get().load().scale.high == 4
    assert "Evidence on own-1" in run("evaluate", folder, "--platform=Acme", "--model=own-1")


def test_real_audio_with_no_database_and_then_from_the_cache(tmp_path, sample_path, sample_measurement, monkeypatch):
    shutil.copy(sample_path, tmp_path / "answer.opus")
    (tmp_path / "broken.wav").write_bytes(b"not audio")
    (tmp_path / "labels.csv").write_text("file,prosodic,fluency\nanswer.opus,0,0\nbroken.wav,1,1\n")
    command = [sys.executable, "-m", "scoring", "evaluate", tmp_path, "--jobs=1", f"--cache={tmp_path / 'cache'}"]
    environment = os.environ | {"PROSODIST_DATA_DIR": str(tmp_path / "data")}
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert "1 of 2 rated responses have a machine score (the rest: 1 unsupported_format)" in printed
    assert "fluency: r = undefined" in printed
    assert not (tmp_path / "data").exists()

    monkeypatch.setattr(measuring, "measure_files", lambda paths, **_: iter(paths and pytest.fail("analysed again")))
    error = json.loads(run("evaluate", tmp_path, "--json", "--scale=0-10"))["scores"]["delivery"]["responses"][
        "statistics"
    ]["rmse"]
    assert error["value"] == pytest.approx(default_model().apply(sample_measurement.features).values["delivery"])


def test_the_cache_misses_when_the_audio_the_text_or_the_analysis_changes(tmp_path, monkeypatch):
    audio, cache = tmp_path / "a.wav", FeatureCache(tmp_path / "cache")
    audio.write_bytes(b"one")
    entry = cache.entry(audio, None)
    cache.write(entry, Notice("silence", "Nothing."))
    assert cache.read(cache.entry(audio, None)) == Notice("silence", "Nothing.")
    assert cache.read(cache.entry(audio, "hello")) is None
    with monkeypatch.context() as patch:
        patch.setattr(measuring, "ANALYSIS_VERSION", 99)
        assert cache.read(cache.entry(audio, None)) is None
    audio.write_bytes(b"two")
    assert cache.read(cache.entry(audio, None)) is None
    entry.write_bytes(entry.read_bytes()[:-3])
    assert cache.read(entry) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scale=1-3"], "outside the scale of 1 to 3"),
        (["--text"], "a column called text"),
        (["--report=/no/such/folder/report.html"], "cannot be written"),
        (["--model=missing.json"], "missing.json: No such file"),
    ],
)
def test_mistakes_are_refused_before_any_analysis(folder, arguments, message):
    with pytest.raises(CommandError, match=message):
        run("evaluate", folder, "--split=all", *arguments)
