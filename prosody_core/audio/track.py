"""Reads the sound track of one recording with FFmpeg, and notes what is missing from it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
import numpy as np

from prosody_core.audio.losses import CLOCK_DRIFT, CLOCK_SLACK_SECONDS, Loss, clock_losses
from prosody_core.audio.parts import Part, damaged
from prosody_core.errors import UnscorableError

LOWEST_SAMPLE_RATE = 8_000
HIGHEST_SAMPLE_RATE = 192_000
MOST_CHANNELS = 8

_STATE_THEIR_LENGTH = {"flac", "mov"}  # For others FFmpeg may only estimate it.
_HAVE_NO_CLOCK = {"mp3", "aac"}  # FFmpeg makes up their timestamps, from the first frame's sample rate.
_FLAC_SLACK_SECONDS = 0.001
_MOST_BAD_PACKETS = 25_000
_AMR_FRAME_SECONDS = 0.02
_AMR_SILENT_FRAME_TYPES = {"amrnb": (8, 15), "amrwb": (9, 15)}  # Comfort noise, and no data.
_DEMUXER_OPTIONS = {
    "protocol_whitelist": "none",  # A second guard: the demuxers that we choose from open nothing anyway.
    "ignore_length": "1",  # `split` has found where a WAV's sound really ends.
    "max_pixels": "1",  # Opening a video would otherwise decode its first pictures, however large.
}
# PyAV 18 raises on a tag that is not UTF-8 unless it is told otherwise. PyAV 19 does not, and has no such option.
_TAG_OPTIONS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@contextmanager
def open_sound(part: Part) -> Iterator[tuple[av.container.InputContainer, av.AudioStream]]:
    with av.open(
        io.BytesIO(part.data), "r", format=part.demuxer, options=_DEMUXER_OPTIONS, **_TAG_OPTIONS
    ) as container:
        yield container, _sound_track(container)


class Track:
    """Call `frames` to its end, and then `missing`."""

    def __init__(self, part: Part) -> None:
        self.seconds = 0.0
        """Decoded so far."""
        self._part = part
        self._bad_packets: list[Loss] = []
        self._bad_seconds = self._stated_seconds = 0.0
        self._positions: list[float] = []
        self._leads: list[float] = []
        self._read_share = 1.0

    @property
    def unfinished(self) -> bool:
        ends_badly = bool(self._bad_packets) and self._bad_packets[-1].at == self.seconds
        return self._part.unfinished or (ends_badly and not self._stated_seconds and self._part.kept_share == 1)

    def frames(self) -> Iterator[av.AudioFrame]:
        with open_sound(self._part) as (container, stream):
            for packet in self._packets(container, stream):
                for frame in self._decode(stream, packet):
                    _check_form(frame)
                    if frame.time_base and frame.time is not None:
                        self._positions.append(self.seconds)
                        self._leads.append(frame.time - self.seconds - self._bad_seconds)
                    self.seconds += frame.samples / frame.sample_rate
                    yield frame
            if self._part.demuxer in _STATE_THEIR_LENGTH:
                self._stated_seconds = float((stream.duration or 0) * (stream.time_base or 0))

    def missing(self) -> tuple[list[Loss], float]:
        """The losses whose place is known, and the seconds lost at the end or at unknown places."""
        part = self._part
        leads = [] if part.breaks or part.demuxer in _HAVE_NO_CLOCK else self._leads
        jumps = clock_losses(self._positions, leads)
        breaks = [Loss(at * self.seconds, share * self.seconds) for at, share in part.breaks]
        losses = self._bad_packets + jumps + breaks
        length = self.seconds + sum(loss.seconds for loss in losses)

        slack = _FLAC_SLACK_SECONDS if part.demuxer == "flac" else CLOCK_SLACK_SECONDS + CLOCK_DRIFT * self.seconds
        first_lead, last_lead = (leads[0], leads[-1]) if leads else (0, 0)
        # A wavering clock hides where packets were lost, but not how many.
        by_clock = last_lead - first_lead - sum(jump.seconds for jump in jumps)
        # An MP4 that was cut from a longer stream counts its length from that stream's start.
        by_stated_length = self._stated_seconds - length - (max(first_lead, 0) if part.demuxer == "mov" else 0)
        by_size = self.seconds / (part.kept_share * self._read_share or 1) - length
        beyond_slack = [seconds for seconds in (by_clock, by_stated_length) if seconds > slack]
        return losses, max(0, by_size, *beyond_slack)

    def _packets(self, container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.Packet | None]:
        count = reached = 0
        try:
            # An empty packet would end the decoding early, so the decoder is drained once, by None.
            for packet in (packet for packet in container.demux() if packet.size):
                count, reached = count + 1, max(reached, packet.pos or 0)
                if packet.stream_index == stream.index:
                    yield packet
            self._read_share = count / max(self._part.packets, count, 1)
        except av.FFmpegError:
            self._read_share = reached / len(self._part.data)
        yield None

    def _decode(self, stream: av.AudioStream, packet: av.Packet | None) -> list[av.AudioFrame]:
        silent_types = _AMR_SILENT_FRAME_TYPES.get(stream.codec_context.name)
        try:
            return stream.decode(packet)
        except av.FFmpegError:
            if packet is None:
                return []
            # FFmpeg decodes AMR's suppressed silence only from version 9.
            if silent_types and bytes(packet)[0] >> 3 & 15 in silent_types:
                return [_silence(_AMR_FRAME_SECONDS, stream.sample_rate)]
            if len(self._bad_packets) == _MOST_BAD_PACKETS:
                raise damaged("too much of its sound cannot be decoded") from None
            seconds = float(max(packet.duration or 0, 1) * packet.time_base)
            self._bad_packets.append(Loss(self.seconds, seconds))
            self._bad_seconds += seconds
            return []


def _silence(seconds: float, sample_rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, round(seconds * sample_rate)), np.float32), "fltp", "mono")
    frame.sample_rate = sample_rate
    return frame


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
