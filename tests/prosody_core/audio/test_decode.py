import random
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest

from prosody_core.audio.decode import decode
from prosody_core.audio.formats import HEADER_BYTES, MAX_BYTES, MAX_SECONDS, check_header, check_size
from prosody_core.errors import UnscorableError
from tests.audio_files import FORMATS, FRAGMENTED, save
from tests.prosody_core.audio.inputs import PCM, SECONDS, SOUND, TIMES, refusal, saved, wav

ID3_WITH_PICTURE = b"ID3\3\0\0\0\2\0\0" + bytes(2 << 14)
ID3V1 = b"TAG" + b"An answer".ljust(125, b"\0")


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_sound(name):
    check_header(saved(name)[:HEADER_BYTES])
    recording = decode(saved(name))

    assert recording.samples.dtype == np.float32
    assert recording.duration == pytest.approx(SECONDS, abs=0.1)
    assert recording.samples.std() == pytest.approx(SOUND.std(), rel=0.1)
    middle = SOUND[16_000:24_000]
    likeness = np.abs(np.correlate(recording.samples[15_000:26_000], middle)).max() / (middle @ middle)
    assert likeness > 0.9
    assert recording.flags == ()


def test_the_extension_is_ignored(tmp_path):
    path = tmp_path / "concat:answer.m3u8"
    path.write_bytes(saved("mp3"))
    assert np.array_equal(decode(path).samples, decode(saved("mp3")).samples)


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 4096, len(PCM) + 44])
def test_a_wav_header_with_no_true_length(size):
    assert decode(wav(PCM, size=size)).duration == SECONDS


def test_a_streamed_wav_may_stop_inside_a_sample():
    assert decode(wav(PCM + b"\1", size=0)).duration == SECONDS


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("wav-16k", b"", b"LIST\x0c\0\0\0INFOICMT\0\0\0\0"),
        ("wav-16k", b"", ID3V1),
        ("mp3", ID3_WITH_PICTURE, ID3V1),
        ("mp3-streamed", b"", b"APETAGEX" + bytes(56) + ID3V1),
        ("mp3", b"", bytes(300)),
        ("mp3", b"", b"\r\n--boundary--\r\n"),
        ("mp3-streamed", b"", b"\r\n--boundary--\r\n"),
        ("aac", b"", b"\r\n--boundary--\r\n"),
        ("flac", ID3_WITH_PICTURE, ID3V1),
        ("ogg", b"", ID3V1),
        ("webm-browser", b"", b"\r\n"),
        ("webm-browser", b"", b"\r\n--boundary--\r\n"),
        ("webm", b"", ID3V1),
        ("m4a", b"", b"\xff\xfe\0\1 a phone's own data"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_tags_are_neither_sound_nor_damage(name, before, after):
    data = before + saved(name) + after
    check_header(data[:HEADER_BYTES])
    assert np.array_equal(decode(data).samples, decode(saved(name)).samples)
    assert decode(data).flags == ()


@pytest.mark.parametrize(
    ("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("webm", "libopus"), ("mp4", "aac")]
)
def test_a_tag_that_is_not_utf8_is_ignored(container, codec):
    data = save(SOUND, container, codec, tags={"title": "Reponse"})
    assert b"Reponse" in data
    in_latin1 = data.replace(b"Reponse", "Réponse".encode("latin-1"))
    assert np.array_equal(decode(in_latin1).samples, decode(data).samples)


def test_an_mp4_whose_clock_does_not_start_at_zero():
    options = FRAGMENTED | {"movflags": "empty_moov+frag_discont", "avoid_negative_ts": "disabled"}
    assert decode(save(SOUND, "mp4", "aac", start=30, **options)).duration == pytest.approx(SECONDS, abs=0.1)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("aiff", "pcm_s16be"),
        ("caf", "pcm_s16le"),
        ("flac", "flac"),
        ("mp3", "libmp3lame"),
        ("adts", "aac"),
        ("ogg", "libopus"),
        ("webm", "libopus"),
        ("mp4", "aac"),
    ],
)
def test_joined_recordings_may_change_rate_and_channels(container, codec):
    high, low = save(SOUND, container, codec, 48_000), save(SOUND, container, codec, 24_000, gains=(1, -1))
    for data in (high + low, low + high):
        recording = decode(data)
        assert recording.duration == pytest.approx(2 * SECONDS, abs=0.2)
        assert recording.samples[-len(SOUND) :].std() == pytest.approx(SOUND.std(), rel=0.1)
        assert recording.flags == ()


@pytest.mark.parametrize("name", FORMATS)
def test_a_recording_may_be_followed_by_one_in_another_format(name):
    recording = decode(saved(name) + saved("wav-16k") + saved(name))
    assert recording.duration == pytest.approx(3 * SECONDS, abs=0.2)
    assert recording.flags == ()


def test_joined_recordings_may_count_time_differently():
    data = save(SOUND, "mp4", "aac") + save(SOUND, "matroska", "aac")
    assert decode(data).duration == pytest.approx(2 * SECONDS, abs=0.2)


@pytest.mark.parametrize(("header", "speech", "noise"), [(b"#!AMR\n", 32, b"\x44"), (b"#!AMR-WB\n", 61, b"\x4c")])
def test_amr_with_silence_suppression_keeps_its_pauses(header, speech, noise):
    talk = (b"\x3c" if speech == 32 else b"\x44").ljust(speech, b"\0") * 25
    pause = (noise + bytes(5) + b"\x7c" * 9) * 5
    recording = decode(header + talk + pause + talk)
    assert (recording.duration, recording.gaps, recording.flags) == (2, (), ())


def test_a_speaker_on_each_side_keeps_both():
    left, right = SOUND * (TIMES < 2), 0.5 * SOUND * (TIMES >= 2)
    samples = decode(wav(np.column_stack((left, right)).astype("<f4").tobytes(), channels=2, floats=True)).samples
    assert samples == pytest.approx((left + right) / 2, abs=1e-6)


def test_hiss_and_offset_on_the_dead_side_are_left_out():
    hiss = np.random.default_rng(1).normal(0.3, 0.01, len(SOUND))
    samples = decode(wav(np.column_stack((hiss, SOUND)).astype("<f4").tobytes(), channels=2, floats=True)).samples
    assert np.array_equal(samples, SOUND)


def test_a_few_invalid_floats_are_silenced_and_many_are_damage():
    samples = SOUND.copy()
    samples[[10, 20, 30]] = np.nan, np.inf, -3e38
    expected = np.where(np.isin(np.arange(len(SOUND)), [10, 20, 30]), 0, SOUND)
    assert np.array_equal(decode(wav(samples.tobytes(), floats=True)).samples, expected)
    samples[:8000] = np.nan
    assert refusal(wav(samples.tobytes(), floats=True)).code == "damaged_audio"


def test_floats_beyond_full_scale_are_not_clipped():
    recording = decode(wav((SOUND * 32768).tobytes(), floats=True))
    assert recording.samples == pytest.approx(SOUND / np.abs(SOUND).max(), abs=1e-6)
    assert recording.clipped_share < 0.005


@pytest.mark.parametrize(
    ("codec", "gains"), [("pcm_s16le", (1,)), ("pcm_s16le", (0.2,)), ("pcm_s16le", (0, 1)), ("pcm_mulaw", (1,))]
)
def test_clipping_is_measured_at_the_files_own_ceiling(codec, gains):
    loud = (SOUND * 6).clip(-1, 1)
    share = decode(save(loud, "wav", codec, 16_000, gains=gains)).clipped_share
    assert share == pytest.approx(np.mean(np.abs(loud) == 1), abs=0.02)


def test_silence_is_not_clipped():
    assert decode(wav(bytes(32_000))).clipped_share == 0


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_file"),
        (b"Dear examiner, " * 100, "unsupported_format"),
        (random.Random(0).randbytes(20_000), "unsupported_format"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF" + b"\xff" * 5000, "unsupported_format"),
        (b"\0\0\0\x18ftypheic" + bytes(100), "unsupported_format"),
        (b"RIFF\x20\0\0\0WEBPVP8 " + bytes(100), "unsupported_format"),
    ],
    ids=["empty", "text", "random", "jpeg", "heic", "webp"],
)
def test_the_header_check_and_the_decoder_refuse_what_is_not_audio(data, code):
    with pytest.raises(UnscorableError) as caught:
        check_header(data[:HEADER_BYTES])
    assert caught.value.reason.code == refusal(data).code == code


def test_files_with_no_sound(tmp_path):
    with av.open(str(tmp_path / "silent.mp4"), "w") as file:
        pictures = file.add_stream("mpeg4", rate=2, width=32, height=32)
        file.mux(pictures.encode(av.VideoFrame(32, 32)) + pictures.encode(None))
    assert refusal(tmp_path / "silent.mp4").code == refusal(wav(b"")).code == "no_audio"


@pytest.mark.parametrize(("form", "cause"), [({"rate": 4000}, "4,000 Hz"), ({"channels": 16}, "8 channels")])
def test_forms_that_cannot_be_judged(form, cause):
    reason = refusal(wav(PCM, **form))
    assert reason.code == "unsupported_format"
    assert cause in reason.message


@pytest.mark.parametrize("prefix", [b"", b"ID3\3\0\0\0\0\0\0", b"RIFF\0\0\0\0WAVE", b"\0\0\0\x08free"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile secret.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nsecret.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_list_of_other_files_is_never_followed(tmp_path, monkeypatch, prefix, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.mp3").write_bytes(saved("mp3"))
    (tmp_path / "list.m3u8").write_bytes(prefix + text.encode())
    if not prefix:
        with av.open("list.m3u8") as unguarded:
            assert next(unguarded.decode(audio=0)).samples
    assert refusal(tmp_path / "list.m3u8").code in ("unsupported_format", "damaged_audio")


def test_the_size_limit(tmp_path):
    check_size(MAX_BYTES)
    with (tmp_path / "huge.wav").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert refusal(tmp_path / "huge.wav").code == "file_too_large"


def test_the_length_limit_counts_decoded_samples():
    assert decode(wav(bytes(MAX_SECONDS * 16_000), rate=8000)).duration == MAX_SECONDS
    assert refusal(wav(bytes((MAX_SECONDS + 1) * 16_000), rate=8000, size=16_000)).code == "too_long"


def test_memory_follows_the_result_and_not_the_files_own_rate(monkeypatch):
    monkeypatch.setattr("prosody_core.audio.mixdown._BLOCK_VALUES", 2**16)
    data = save(np.zeros(30 * 16_000), "flac", "flac", 96_000, gains=(1, 1))
    tracemalloc.start()
    samples = decode(data).samples
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == 30 * 16_000
    assert peak < 3 * samples.nbytes


def test_blocks_join_without_a_seam(monkeypatch):
    whole = decode(saved("mp3-inverted")).samples
    monkeypatch.setattr("prosody_core.audio.mixdown._BLOCK_VALUES", 2**14)
    assert decode(saved("mp3-inverted")).samples == pytest.approx(whole, abs=1e-6)


def test_the_header_check_loads_no_codecs():
    code = "import sys, prosody_core.audio.formats; sys.exit(bool({'av', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
