import pytest

from prosody_core.audio.decode import decode


@pytest.fixture(scope="session")
def sample_sound(sample_path):
    return decode(sample_path).samples


@pytest.fixture(scope="session")
def sample_text(sample_path):
    return sample_path.with_suffix(".txt").read_text()
