import io

import av
import numpy as np
import pytest

from prosody_core.audio.decode import decode
from prosody_core.audio.repack import repack
from tests.audio_files import retimed, save

TONE = 0.3 * np.sin(2 * np.pi * 220 * np.arange(48_000) / 16_000)


def repacked(data):
    return repack(data, decode(data).duration)


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("webm", "libopus", {"streamed": True}),
        ("ogg", "libopus", {}),
        ("matroska", "libopus", {"video": "first"}),
        ("mp4", "aac", {"video": "last"}),
        ("mp3", "libmp3lame", {}),
    ],
)
def test_the_copy_has_the_same_sound_and_no_picture_or_tag(container, codec, options):
    data = save(TONE, container, codec, tags={"title": "Zelda at home"}, **options)
    copy = repacked(data)
    assert np.array_equal(decode(copy).samples[:40_000], decode(data).samples[:40_000])
    assert (b"Zelda" in data, b"Zelda" in copy) == (True, False)
    with av.open(io.BytesIO(copy)) as file:
        assert [stream.type for stream in file.streams] == ["audio"]


def test_there_is_no_copy_where_a_browser_would_not_hear_what_the_analysis_heard():
    opus = save(TONE, "webm", "libopus")
    assert repacked(retimed(opus, lambda seconds: seconds + 0.5 * (seconds > 1))) is None
    assert repacked(opus + opus) is None
    assert repacked(save(TONE, "aiff", "pcm_s16be")) is None
