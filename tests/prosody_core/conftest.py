import subprocess

import pytest

from prosody_core.audio.decode import decode


@pytest.fixture(scope="session")
def sample_sound(sample_path):
    return decode(sample_path).samples


@pytest.fixture(scope="session")
def sample_text(sample_path):
    return sample_path.with_suffix(".txt").read_text()


@pytest.fixture
def speak(program, tmp_path):
    """Call it with a text and a language for eSpeak's sound."""

    def synthesise(text, language):
        path = tmp_path / "spoken.wav"
        subprocess.run([program("espeak-ng"), "-v", language, "-s", "150", "-w", path, text], check=True)
        return decode(path).samples

    return synthesise
