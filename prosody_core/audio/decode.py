"""The bytes of an audio or video file become a `Recording`."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av

from prosody_core.audio.containers import cut_short, damaged, inspect
from prosody_core.audio.formats import MAX_BYTES, MAX_SECONDS, check_size, identify
from prosody_core.audio.mixdown import Mixdown
from prosody_core.audio.recording import Recording
from prosody_core.errors import Notice, UnscorableError

LOWEST_SAMPLE_RATE = 8_000
HIGHEST_SAMPLE_RATE = 192_000
MOST_CHANNELS = 8

_SLACK_SECONDS = 0.3  # Encoders pad the ends, and browsers stamp frames with a clock that wavers.
_CLOCK_DRIFT = 0.002
_STATE_THEIR_LENGTH = {"flac", "mov"}  # For others FFmpeg may only estimate it.
_DEMUXER_OPTIONS = {
    "protocol_whitelist": "none",  # A second guard: the demuxers that we choose from open nothing anyway.
    "ignore_length": "1",  # `inspect` has found where a WAV's sound really ends.
    "max_pixels": "1",  # Opening a video would otherwise decode its first pictures, however large.
}
# PyAV 18 raises on a tag that is not UTF-8 unless it is told otherwise. PyAV 19 does not, and has no such option.
_TAG_OPTIONS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_UNFINISHED = Notice("unfinished_file", "The recorder did not close the file, so the answer's end may be missing.")


def decode(source: bytes | Path) -> Recording:
    """Raises `UnscorableError` for any fault in the file's content, and `OSError` if a path cannot be read.

    The codes are `empty_file`, `file_too_large`, `unsupported_format`, `no_audio`, `damaged_audio` and `too_long`.
    """
    data = _read(source)
    demuxer, start = identify(data)
    contents = inspect(data, demuxer, start)
    mixdown, seconds = Mixdown(), 0.0
    try:
        for start, end in contents.parts:
            for frame in _frames(data[start:end], demuxer, contents.fewest_packets[start]):
                seconds += frame.samples / frame.sample_rate
                if seconds > MAX_SECONDS + _SLACK_SECONDS:
                    raise UnscorableError(
                        "too_long",
                        f"The recording is over {MAX_SECONDS // 60} minutes long. Send one answer at a time.",
                    )
                mixdown.add(frame)
        samples = mixdown.finish()
    except av.error.MemoryError:
        raise damaged("it claims an impossible size") from None
    except av.FFmpegError as error:
        raise damaged(f"its sound cannot be decoded after {seconds:.1f} s") from error
    if not len(samples):
        raise UnscorableError("no_audio", "The file holds no sound. Check the microphone and record again.")
    return Recording(samples, mixdown.clipped_share, flags=(_UNFINISHED,) if contents.unfinished else ())


def _read(source: bytes | Path) -> bytes:
    if not isinstance(source, bytes):
        with source.open("rb") as file:
            check_size(source.stat().st_size)
            source = file.read(MAX_BYTES + 1)  # A pipe has no size until it is read.
    check_size(len(source))
    return source


def _frames(data: bytes, demuxer: str, fewest_packets: int) -> Iterator[av.AudioFrame]:
    """Every frame of the main sound track. Raises if there are fewer than the file's timing promises."""
    with av.open(io.BytesIO(data), "r", format=demuxer, options=_DEMUXER_OPTIONS, **_TAG_OPTIONS) as container:
        stream = _sound_track(container)
        packets, seconds, first_time, last_time = 0, 0.0, None, 0.0
        # An empty packet would end the decoding early, so the decoder is drained once, by None.
        for packet in chain((packet for packet in container.demux() if packet.size), [None]):
            packets += packet is not None
            if packet is not None and packet.stream_index != stream.index:
                continue
            for frame in stream.decode(packet):
                _check_form(frame)
                if frame.time_base and frame.time is not None:
                    first_time = frame.time - seconds if first_time is None else first_time
                    last_time = frame.time - seconds
                seconds += frame.samples / frame.sample_rate
                yield frame
        if packets < fewest_packets:
            raise damaged("part of it cannot be read")
        slack = 0.001 if demuxer == "flac" else _SLACK_SECONDS + _CLOCK_DRIFT * seconds
        if (missing := last_time - (first_time or 0)) > slack:
            raise damaged(f"{missing:.1f} s of its sound is missing")
        stated = float((stream.duration or 0) * (stream.time_base or 0)) if demuxer in _STATE_THEIR_LENGTH else 0
        # An MP4 that was cut from a longer stream counts its length from that stream's start.
        if stated - seconds - (max(last_time, 0) if demuxer == "mov" else 0) > slack:
            raise cut_short()


def _sound_track(container: av.container.InputContainer) -> av.AudioStream:
    tracks = container.streams.audio
    if not tracks:
        raise UnscorableError("no_audio", "The file has no sound track. Check the microphone and record again.")
    track = next((track for track in tracks if track.disposition & av.stream.Disposition.default), tracks[0])
    if track.codec_context is None:
        raise UnscorableError("unsupported_format", "The sound is in an unknown encoding. Save it as WAV or Opus.")
    track.codec_context.thread_count = 1
    track.codec_context.options = {"err_detect": "crccheck+explode"} if track.codec_context.name == "flac" else {}
    return track


def _check_form(frame: av.AudioFrame) -> None:
    if not LOWEST_SAMPLE_RATE <= frame.sample_rate <= HIGHEST_SAMPLE_RATE:
        raise UnscorableError(
            "unsupported_format",
            f"The sample rate is {frame.sample_rate:,} Hz. "
            f"Record at {LOWEST_SAMPLE_RATE:,} to {HIGHEST_SAMPLE_RATE:,} Hz.",
        )
    if frame.layout.nb_channels > MOST_CHANNELS:
        raise UnscorableError("unsupported_format", f"The sound has over {MOST_CHANNELS} channels. Save it as mono.")
