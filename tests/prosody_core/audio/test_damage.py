import io
import random
import re
from contextlib import suppress
from functools import cache

import av
import numpy as np
import pytest

from prosody_core.audio import containers, streams
from prosody_core.audio.decode import decode
from prosody_core.audio.formats import HEADER_BYTES, check_header
from prosody_core.audio.losses import Loss, mend
from prosody_core.audio.recording import Recording
from prosody_core.errors import UnscorableError
from tests.audio_files import FORMATS, retimed, save
from tests.prosody_core.audio.inputs import PCM, SECONDS, SOUND, refusal, saved, wav
from tests.sounds import buzz, seconds, track_pitch

STATE_THEIR_LENGTH = ("wav-16k", "wav-44k-24bit", "wav-rf64", "aiff", "caf", "flac", "mp3", "webm", "avi-video")
STREAMED = ("flac-streamed", "mp3-streamed", "aac", "ogg", "webm-browser", "mp4-safari")
RESUMABLE = ("flac", "mp3", "m4a", "avi-video", *STREAMED)
LONG = np.tile(SOUND, 3)
# Twelve seconds of a voice that pauses for the last 0.8 s of every three.
IS_SPEECH = np.arange(12 * 16_000) % 48_000 < 35_200
TALK = buzz(np.linspace(110, 170, len(IS_SPEECH))) * IS_SPEECH + np.random.default_rng(0).normal(0, 3e-4, 192_000)


@cache
def long(name):
    return FORMATS[name](LONG)


@cache
def talk():
    return save(TALK, "webm", "libopus")


def codes(recording):
    return [flag.code for flag in recording.flags]


def reported_seconds(recording):
    assert recording.flags[0].code == "missing_audio"
    return float(re.search(r"([\d.]+) s", recording.flags[0].message)[1])


def offsets(data, marker):
    return [found.start() for found in re.finditer(marker, data)]


def packet_offsets(data):
    with av.open(io.BytesIO(data)) as file:
        return [packet.pos for packet in file.demux() if packet.size]


@pytest.mark.parametrize("name", STATE_THEIR_LENGTH)
def test_a_cut_file_is_scored_only_if_little_is_gone(name):
    data = saved(name)
    recording = decode(data[: len(data) * 85 // 100])
    assert codes(recording) == ["missing_audio"]
    assert reported_seconds(recording) == pytest.approx(0.15 * SECONDS, abs=0.2)
    # The missing end is not filled in, so claiming a greater length cannot make an answer longer.
    assert recording.duration < 0.95 * SECONDS
    assert recording.gaps == ()
    assert refusal(data[: len(data) * 6 // 10]).code == "damaged_audio"


@pytest.mark.parametrize("name", STREAMED)
def test_a_stream_that_lacks_its_last_bytes_is_flagged(name):
    recording, whole = decode(long(name)[:-40]), decode(long(name))
    assert codes(recording) == ["missing_audio", "unfinished_file"]
    assert recording.duration == pytest.approx(whole.duration, abs=0.15)
    assert np.array_equal(seconds(recording.samples, 0, 11.5), seconds(whole.samples, 0, 11.5))


@pytest.mark.parametrize("name", ["wav-16k", "flac", "ogg", "webm", "webm-browser", "mp4-safari"])
def test_a_file_cut_at_its_first_packet_is_damaged_and_not_silent(name):
    data = saved(name)
    assert refusal(data[: packet_offsets(data)[0] + 1]).code == "damaged_audio"


def test_an_mp4_that_lost_its_index_is_refused():
    assert "index" in refusal(saved("m4a")[: len(saved("m4a")) // 2]).message


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_wav_with_no_length_is_flagged_if_it_stops_inside_a_word_or_a_sample(size):
    assert codes(decode(wav(PCM, size=size))) == []
    assert codes(decode(wav(PCM[: 2 * 51_000], size=size))) == ["unfinished_file"]
    assert codes(decode(wav(PCM[:-1], size=size))) == ["unfinished_file"]


@pytest.mark.parametrize("name", ["mp3", "flac"])
def test_a_cut_between_frames_falls_short_of_the_stated_length(name):
    starts = packet_offsets(saved(name))
    assert reported_seconds(decode(saved(name)[: starts[len(starts) * 9 // 10]])) == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize("name", RESUMABLE)
@pytest.mark.parametrize("filling", [bytes, lambda size: random.Random(0).randbytes(size)], ids=["zeroed", "random"])
def test_an_overwritten_stretch_is_a_gap_and_later_times_stay_true(name, filling):
    data = long(name)
    start, size = len(data) // 2, len(data) // 12
    recording = decode(data[:start] + filling(size) + data[start + size :])

    ((gap_start, gap_end),) = recording.gaps
    assert gap_start <= 6.3 and gap_end >= 6.8
    assert not seconds(recording.samples, gap_start, gap_end).any()
    assert reported_seconds(recording) == pytest.approx(gap_end - gap_start, abs=0.2)
    assert recording.duration == pytest.approx(decode(data).duration, abs=0.05)


@pytest.mark.parametrize("name", [*RESUMABLE, "webm", "mkv-video"])
def test_a_file_with_much_overwritten_is_refused(name):
    data = long(name)
    start, size = len(data) // 3, len(data) * 2 // 5
    assert refusal(data[:start] + bytes(size) + data[start + size :]).code == "damaged_audio"


@pytest.mark.parametrize(
    ("name", "marker", "lead"), [("mp4-safari", b"moof", 4), ("ogg", b"OggS", 0), ("webm-browser", b"\x1fC\xb6u", 0)]
)
def test_a_chunk_that_never_arrived(name, marker, lead):
    data, whole = long(name), decode(long(name))
    chunks = [at - lead for at in offsets(data, marker)]
    recording = decode(data[: chunks[5]] + data[chunks[6] :])

    ((start, end),) = recording.gaps
    assert end - start == pytest.approx(1, abs=0.05)
    for span in ((0, start - 0.05), (end + 0.3, 11.9)):
        assert seconds(recording.samples, *span).std() == pytest.approx(seconds(whole.samples, *span).std(), rel=0.01)
    assert seconds(recording.samples, 0, start - 0.05) == pytest.approx(seconds(whole.samples, 0, start - 0.05))


@pytest.mark.parametrize(
    ("name", "marker", "shift"),
    [("mp4-safari", b"moof", -4), ("ogg", b"OggS", 0), ("webm-browser", b"\x1fC\xb6u", 0), ("webm", b"\x1fC\xb6u", 30)],
)
def test_a_later_chunk_alone_is_named(name, marker, shift):
    data = long(name)[offsets(long(name), marker)[-2] + shift :]
    with pytest.raises(UnscorableError) as caught:
        check_header(data[:HEADER_BYTES])
    assert caught.value.reason.code == refusal(data).code == "first_chunk_missing"


def test_blocks_that_ffmpeg_skips_at_the_end_of_a_webm_are_counted():
    data = bytearray(saved("webm-browser"))
    data[packet_offsets(data)[-30]] = 0x87  # No such track: FFmpeg skips to the next cluster, and there is none.
    assert reported_seconds(decode(bytes(data))) == pytest.approx(0.6, abs=0.1)


def test_an_mp3_may_open_inside_a_frame_and_a_corrupt_opening_is_a_gap():
    data = saved("mp3-streamed")
    assert decode(data[1000:]).flags == ()
    recording = decode(b"x" * 2000 + data[2000:])
    assert recording.gaps[0][0] == 0
    assert recording.duration == pytest.approx(decode(data).duration, abs=0.05)


def test_a_cut_amr():
    assert codes(decode(b"#!AMR\n" + ((b"\x3c" + bytes(31)) * 100)[:-9])) == ["missing_audio", "unfinished_file"]


def test_one_wrong_bit_loses_an_ogg_page():
    data = bytearray(long("ogg"))
    data[offsets(data, b"OggS")[5] + 500] ^= 1
    assert np.array(decode(bytes(data)).gaps) == pytest.approx(np.array([[3, 4]]), abs=0.02)


def test_an_ogg_that_was_never_closed_is_flagged():
    assert codes(decode(saved("ogg")[: offsets(saved("ogg"), b"OggS")[-1]])) == ["unfinished_file"]


def test_an_ogg_whose_sound_breaks_off_before_its_last_track_closes():
    output = io.BytesIO()
    with av.open(io.BytesIO(saved("ogg"))) as source, av.open(output, "w", format="ogg") as file:
        tracks = [file.add_stream_from_template(source.streams.audio[0]) for _ in range(2)]
        for packet in (packet for packet in source.demux() if packet.size):
            for track in tracks:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.duration = packet.pts, packet.dts, packet.duration
                copy.time_base, copy.stream = packet.time_base, track
                file.mux(copy)
    data = output.getvalue()
    first_end, second_end = offsets(data, b"OggS\0\4")
    assert codes(decode(data)) == []
    assert "unfinished_file" in codes(decode(data[:first_end] + data[second_end:]))


def test_a_clock_jump_is_a_gap_even_inside_a_pause():
    whole = decode(retimed(talk(), lambda time: time))
    for at in (4, 5.6):
        recording = decode(retimed(talk(), lambda time, at=at: time + 2 * (time >= at)))
        ((start, end),) = recording.gaps
        assert (start, end) == pytest.approx((at, at + 2), abs=0.01)
        assert np.array_equal(
            np.delete(recording.samples, slice(round(start * 16_000), round(end * 16_000))), whole.samples
        )


@pytest.mark.parametrize("jump", [5, 10**6])
def test_a_clock_jump_of_over_a_quarter_is_refused(jump):
    assert refusal(retimed(talk(), lambda time: time + jump * (time >= 4))).code == "damaged_audio"


@pytest.mark.parametrize(
    "clock",
    [
        lambda time: time + 0.009 * (1 + np.sin(time * 1e4)),
        lambda time: time + 0.1 * (1 + np.sin(time * 3)),
        lambda time: time * 1.01,
        lambda time: time + 0.06 * (time > 0.1),
        lambda time: time + 30,
    ],
    ids=["jitter", "wander", "drift", "set-right", "late-start"],
)
def test_an_unsteady_clock_changes_nothing(clock):
    recording = decode(retimed(talk(), clock))
    assert np.array_equal(recording.samples, decode(retimed(talk(), lambda time: time)).samples)
    assert recording.flags == recording.gaps == ()


def test_lost_packets_are_concealed_without_changing_the_pace():
    recording = decode(retimed(talk(), lambda time: None if round(time * 50) % 30 == 10 else time))
    whole = decode(retimed(talk(), lambda time: time))

    assert recording.gaps == ()
    assert reported_seconds(recording) == 0.4
    assert recording.duration == pytest.approx(whole.duration, abs=0.005)
    lost = [seconds(samples, 0.8 - 0.0065, 0.82 - 0.0065) for samples in (recording.samples, whole.samples)]
    assert np.corrcoef(*lost)[0, 1] > 0.4
    assert lost[0].std() > 0.6 * lost[1].std()


def test_concealment_gives_no_pitch_to_a_hiss():
    hiss = np.random.default_rng(0).normal(0, 0.05, 32_000).astype(np.float32)
    mended = mend(Recording(hiss), [Loss(1, 0.12)], 0).samples
    assert seconds(mended, 1, 1.12).std() == pytest.approx(0.05, rel=0.3)
    assert np.isnan(track_pitch(mended).values).all()


def test_pauses_that_were_left_out_on_purpose_are_still_pauses():
    recording = decode(retimed(talk(), lambda time: None if 2.35 < time % 3 < 2.9 else time))
    assert recording.gaps == recording.flags == ()
    assert recording.duration == pytest.approx(12, abs=0.02)


def test_as_many_losses_in_speech_are_gaps():
    assert len(decode(retimed(talk(), lambda time: None if 1.35 < time % 3 < 1.9 else time)).gaps) == 4


def test_left_out_pauses_count_towards_the_length_limit():
    assert refusal(retimed(talk(), lambda time: time + 300 * ((time + 0.4) // 3))).code == "too_long"


@pytest.mark.parametrize("name", FORMATS)
def test_a_scrambled_file_is_decoded_or_refused_but_never_an_error_of_ours(name):
    chance = random.Random(name)
    for reach in [200] * 8 + [len(saved(name))] * 4:
        data = bytearray(saved(name))
        for _ in range(3):
            at = chance.randrange(4, reach)
            data[at : at + 1] = chance.randbytes(chance.choice((0, 1, 1, 1, 9)))
        with suppress(UnscorableError):
            assert np.isfinite(decode(bytes(data)).samples).all()


@pytest.mark.parametrize(
    "data",
    [
        (b"\x1a\x45\xdf\xa3\x80" + b"\xec\x80" * 1200),
        b"\0\0\0\x08ftyp" * 1200,
        b"RIFF\0\0\0\0WAVE" + b"JUNK\0\0\0\0" * 1200,
        (b"\xff\xf3\x14\xc4" + bytes(20)) * 5 + b"\xff\xfb" * 1200,
    ],
    ids=["webm", "mp4", "wav", "mp3"],
)
def test_a_file_of_endless_tiny_pieces_is_not_walked_to_its_end(data, monkeypatch):
    monkeypatch.setattr("prosody_core.audio.parts._MOST_STEPS", 1000)
    assert "too many pieces" in refusal(data).message


def test_a_quarter_of_a_million_empty_boxes_are_damage():
    assert refusal(b"\0\0\0\x08ftyp" * 250_000).code == "damaged_audio"


def test_endless_recordings_or_bad_pages_are_refused(monkeypatch):
    monkeypatch.setattr(containers, "_MOST_PARTS", 10)
    monkeypatch.setattr(streams, "_MOST_BAD_PAGES", 10)
    assert "too many separate" in refusal(wav(PCM[:200]) * 12).message
    assert "too many of its pages" in refusal(b"OggS\0\2" * 20).message
