import pytest

from prosody_core.errors import InputError
from prosody_core.speech import weights


def test_an_operators_folder_that_lacks_a_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PROSODIST_SPEECH_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr(weights, "user_cache_path", lambda *_, **__: tmp_path)
    with pytest.raises(InputError, match=r"PROSODIST_SPEECH_MODEL_DIR lacks model\.safetensors"):
        weights.converted_folder.__wrapped__()
    assert not any(path.is_dir() for path in tmp_path.iterdir())
