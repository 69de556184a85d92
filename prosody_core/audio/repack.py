"""Copies a file's compressed sound, without decoding it, into a container that holds nothing else."""

import io

import av

from prosody_core.audio.containers import split
from prosody_core.audio.track import open_sound

_CONTAINERS = {"opus": "webm", "aac": "mp4", "mp3": "mp3"}
"""The codecs that browsers record and play, each with the container in which most of them read it."""
_LENGTH_TOLERANCE_SECONDS = 0.12
"""Covers an encoder's padding. A larger difference means that decoding filled gaps, and so moved the words."""
_MOST_BYTES_PER_SECOND = 32_000
"""Plain 16 kHz samples take no more than this."""


def repack(data: bytes, seconds: float) -> bytes | None:
    """The sound alone, with no picture and no tags. `seconds` is the length of the decoded recording.

    None where a browser could not play the copy, or would not find each word at its time.
    """
    first, *joined = split(data)
    if joined:
        return None
    copy, length = io.BytesIO(), 0.0
    try:
        with open_sound(first) as (source, track):
            container = _CONTAINERS.get(track.codec_context.codec.canonical_name)
            if container is None or track.codec_context.layout.nb_channels > 2:
                return None
            with av.open(copy, "w", format=container) as target:
                stream = target.add_stream_from_template(track)
                stream.metadata.clear()
                for packet in source.demux(track):
                    if packet.size:
                        length += (packet.duration or 0) * float(track.time_base or 0)
                        packet.stream = stream
                        target.mux_one(packet)
    except av.FFmpegError, ValueError:
        return None
    is_in_time = abs(length - seconds) <= _LENGTH_TOLERANCE_SECONDS
    return copy.getvalue() if is_in_time and copy.getbuffer().nbytes <= _MOST_BYTES_PER_SECOND * seconds else None
