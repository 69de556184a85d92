import os
import subprocess
import sys

import pytest

from prosody_core.errors import InputError
from prosody_core.speech import conversion, weights


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    (cache := tmp_path / "cache").mkdir()
    monkeypatch.setattr(weights, "user_cache_path", lambda *_, **__: cache)
    return cache


@pytest.fixture
def conversions(empty_cache, monkeypatch):
    """A real conversion takes seconds, so two small files stand in for its result."""
    targets = []

    def convert(_, target):
        targets.append(target)
        (target / "encoder.onnx").write_bytes(b"graph" * 100)
        (target / "encoder.weights").write_bytes(b"weights" * 100_000)

    monkeypatch.setattr(conversion, "published_folder", lambda: None)
    monkeypatch.setattr(conversion, "convert", convert)
    return targets


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "garbage": lambda path: path.write_bytes(b"\xff" * path.stat().st_size),
    "one byte": lambda path: path.write_bytes(path.read_bytes()[:-2] + b"#" + path.read_bytes()[-1:]),
    "other JSON": lambda path: path.write_bytes(b"[1]"),
    "empty JSON": lambda path: path.write_bytes(b"{}"),
}


@pytest.mark.parametrize("name", ["encoder.onnx", "encoder.weights", "checksums.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(conversions, empty_cache, name, damage):
    folder = weights.converted_folder.__wrapped__()
    whole = contents(folder)
    DAMAGE[damage](folder / name)
    assert contents(weights.converted_folder.__wrapped__()) == whole
    assert [path for path in empty_cache.iterdir() if path.is_dir()] == [folder]


def test_a_whole_cache_is_left_alone(conversions):
    assert weights.converted_folder.__wrapped__() == weights.converted_folder.__wrapped__()
    assert len(conversions) == 1


def test_an_operators_folder_that_lacks_a_file_is_named(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("PROSODIST_SPEECH_MODEL_DIR", str(tmp_path))
    with pytest.raises(InputError, match=r"PROSODIST_SPEECH_MODEL_DIR lacks model\.safetensors"):
        weights.converted_folder.__wrapped__()
    assert not any(path.is_dir() for path in empty_cache.iterdir())


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A folder of small files that pass for the published ones."""
    (folder := tmp_path / "published").mkdir()
    for name in conversion.SHA256:
        (folder / name).write_text(name)
        monkeypatch.setitem(conversion.SHA256, name, conversion._sha256(folder / name))
    return folder


def test_an_operators_damaged_file_is_named(published, monkeypatch):
    monkeypatch.setenv("PROSODIST_SPEECH_MODEL_DIR", str(published))
    assert conversion.published_folder() == published
    DAMAGE["truncated"](published / "tokenizer.json")
    with pytest.raises(InputError, match=r"PROSODIST_SPEECH_MODEL_DIR.*another model: tokenizer\.json\. Copy"):
        conversion.published_folder()


def test_a_damaged_download_is_fetched_again(published, monkeypatch):
    def download(*_, allow_patterns, force_download=False, **__):
        for name in allow_patterns if force_download else ():
            (published / name).write_text(name)
        return str(published)

    monkeypatch.delenv("PROSODIST_SPEECH_MODEL_DIR", raising=False)
    monkeypatch.setattr(conversion, "snapshot_download", download)
    DAMAGE["garbage"](published / "model.safetensors")
    assert (conversion.published_folder() / "model.safetensors").read_text() == "model.safetensors"


def test_with_no_network_and_no_cache_the_message_names_the_setting(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "PROSODIST_"))}
    environment |= {"HF_HUB_OFFLINE": "1", "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    program = "from prosody_core.speech.weights import converted_folder; converted_folder()"
    finished = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    last_line = finished.stderr.splitlines()[-1]
    assert "InputError" in last_line
    assert "set PROSODIST_SPEECH_MODEL_DIR" in last_line
