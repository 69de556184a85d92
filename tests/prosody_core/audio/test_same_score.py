import pytest

from prosody_core.audio.decode import decode
from prosody_core.pipeline import measure, score
from tests.audio_files import FORMATS

# Each of these gives the very samples that another format in the list does.
TWINS = ("wav-rf64", "wav-centre-of-six", "aiff", "caf", "flac-streamed", "webm", "mkv-video", "m4a")


@pytest.fixture(scope="module")
def samples(sample_path):
    return decode(sample_path).samples


@pytest.mark.parametrize("name", [name for name in FORMATS if name not in TWINS])
def test_the_format_does_not_change_the_score(name, samples, sample_measurement):
    result = score(measure(FORMATS[name](samples)))
    assert result.scores["delivery"] == pytest.approx(score(sample_measurement).scores["delivery"], abs=0.3)
