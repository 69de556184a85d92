import io
import random
import struct
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from functools import cache

import av
import numpy as np
import pytest

from prosody_core.audio.decode import decode
from prosody_core.audio.formats import HEADER_BYTES, MAX_BYTES, MAX_SECONDS, check_header, check_size
from prosody_core.errors import UnscorableError
from tests.audio_files import FORMATS, FRAGMENTED, save

SECONDS = 4
TIMES = np.arange(SECONDS * 16_000) / 16_000
SOUND = (0.3 * np.sin(2 * np.pi * (200 + 100 * TIMES) * TIMES) * np.sin(np.pi * TIMES * 3) ** 2).astype(np.float32)
SOUND += np.random.default_rng(0).normal(0, 0.003, len(SOUND)).astype(np.float32)
UNCHECKED_SAMPLES = ("wav", "aiff", "caf")


@cache
def saved(name):
    return FORMATS[name](SOUND)


def refusal(data):
    with pytest.raises(UnscorableError) as caught:
        decode(data)
    return caught.value.reason


def wav(body, *, size=None, rate=16_000, channels=1, floats=False):
    width = 4 if floats else 2
    form = struct.pack(
        "<HHIIHH", 3 if floats else 1, channels, rate, rate * width * channels, width * channels, width * 8
    )
    size = len(body) if size is None else size
    return b"RIFF%bWAVEfmt \x10\0\0\0%bdata%b%b" % (
        struct.pack("<I", min(size + 36, 2**32 - 1)), form, struct.pack("<I", size), body,
    )  # fmt: skip


PCM = (SOUND * 32767).astype("<i2").tobytes()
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
        ("flac", ID3_WITH_PICTURE, ID3V1),
        ("ogg", b"", ID3V1),
        ("m4a", b"", b"\xff\xfe\0\1 a phone's own data"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_tags_are_neither_sound_nor_damage(name, before, after):
    data = before + saved(name) + after
    check_header(data[:HEADER_BYTES])
    assert np.array_equal(decode(data).samples, decode(saved(name)).samples)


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
        ("mp3", "libmp3lame"),
        ("adts", "aac"),
        ("ogg", "libopus"),
        ("webm", "libopus"),
        ("mp4", "aac"),
    ],
)
def test_joined_recordings_may_change_rate_and_channels(container, codec):
    first, second = save(SOUND, container, codec, 48_000), save(SOUND, container, codec, 24_000, gains=(1, -1))
    recording = decode(first + second)
    assert recording.duration == pytest.approx(2 * SECONDS, abs=0.2)
    assert recording.samples[-len(SOUND) :].std() == pytest.approx(SOUND.std(), rel=0.1)


def test_a_speaker_on_each_side_keeps_both():
    left, right = SOUND * (TIMES < 2), 0.5 * SOUND * (TIMES >= 2)
    samples = decode(wav(np.column_stack((left, right)).astype("<f4").tobytes(), channels=2, floats=True)).samples
    assert samples == pytest.approx((left + right) / 2, abs=1e-6)


def test_hiss_and_offset_on_the_dead_side_are_left_out():
    hiss = np.random.default_rng(1).normal(0.3, 0.01, len(SOUND))
    samples = decode(wav(np.column_stack((hiss, SOUND)).astype("<f4").tobytes(), channels=2, floats=True)).samples
    assert np.array_equal(samples, SOUND)


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "wav-streamed"])
@pytest.mark.parametrize("kept", [0.31, 0.62, 0.93])
def test_a_truncated_file_is_damaged(name, kept):
    assert refusal(saved(name)[: int(len(saved(name)) * kept)]).code == "damaged_audio"


@pytest.mark.parametrize("name", [name for name in FORMATS if not name.startswith(UNCHECKED_SAMPLES)])
@pytest.mark.parametrize("damage", ["removed", "zeroed", "random"])
def test_a_lost_stretch_is_damage(name, damage):
    data = saved(name)
    start, size = len(data) // 2, len(data) // 7
    filling = {"removed": b"", "zeroed": bytes(size), "random": random.Random(0).randbytes(size)}[damage]
    assert refusal(data[:start] + filling + data[start + size :]).code == "damaged_audio"


def offsets(data, marker):
    return [at for at in range(len(data)) if data.startswith(marker, at)]


def test_a_whole_fragment_that_never_arrived():
    data = saved("mp4-safari")
    fragments = [at - 4 for at in offsets(data, b"moof")]
    assert "1.0 s of its sound is missing" in refusal(data[: fragments[1]] + data[fragments[2] :]).message


def test_a_whole_ogg_page_that_never_arrived():
    data = saved("ogg")
    pages = offsets(data, b"OggS")
    assert refusal(data[: pages[3]] + data[pages[4] :]).code == "damaged_audio"


def test_a_bad_block_near_the_end_of_a_webm():
    data = bytearray(saved("webm-browser"))
    with av.open(io.BytesIO(data)) as file:
        block = [packet.pos for packet in file.demux() if packet.size][-30]
    data[block] = 0x87  # A track that does not exist: FFmpeg skips to the next cluster, and there is none.
    assert refusal(bytes(data)).code == "damaged_audio"


def test_an_mp3_may_open_inside_a_frame_but_not_with_a_corrupt_stretch():
    data = saved("mp3-streamed")
    assert decode(data[1000:]).duration > SECONDS - 0.3
    assert refusal(b"x" * 2000 + data[2000:]).code == "damaged_audio"


def test_amr():
    data = b"#!AMR\n" + (b"\x3c" + bytes(31)) * 100
    assert decode(data).duration == 2
    assert refusal(data[:-9]).code == "damaged_audio"


def test_a_file_of_endless_tiny_pieces_is_not_walked_to_its_end(monkeypatch):
    monkeypatch.setattr("prosody_core.audio.containers._MOST_PIECES", 1000)
    assert "too many pieces" in refusal((b"\x1a\x45\xdf\xa3\x80" + b"\xec\x80" * 600) * 2).message


def test_one_wrong_bit_in_an_ogg():
    data = bytearray(saved("ogg"))
    data[-20] ^= 1
    assert refusal(bytes(data)).code == "damaged_audio"


def test_an_ogg_that_was_never_closed_is_flagged():
    data = saved("ogg")
    assert [flag.code for flag in decode(data[: offsets(data, b"OggS")[-1]]).flags] == ["unfinished_file"]


@pytest.mark.parametrize("name", ["mp3", "flac"])
def test_a_cut_between_frames_falls_short_of_the_stated_length(name, tmp_path):
    (tmp_path / name).write_bytes(saved(name))
    with av.open(str(tmp_path / name)) as file:
        starts = [packet.pos for packet in file.demux() if packet.size]
    assert "cut off" in refusal(saved(name)[: starts[len(starts) // 2]]).message


@pytest.mark.parametrize("name", FORMATS)
def test_a_scrambled_header_is_decoded_or_refused_but_never_an_error_of_ours(name):
    chance = random.Random(name)
    for _ in range(8):
        data = bytearray(saved(name))
        for _ in range(3):
            data[chance.randrange(4, 200)] = chance.randrange(256)
        with suppress(UnscorableError):
            assert np.isfinite(decode(bytes(data)).samples).all()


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
