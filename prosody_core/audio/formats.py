"""The limits on a file, and its format as told by its first bytes. Cheap to import: the web process uses it."""

import re

from prosody_core.audio.frames import aac_frame_size, mp3_frame_size, starts_run, tag_size
from prosody_core.errors import UnscorableError

MAX_BYTES = 100 * 1024 * 1024
MAX_SECONDS = 15 * 60
HEADER_BYTES = 16_384
"""How much of a file `check_header` needs."""

# Keyed by FFmpeg's name for the demuxer. Each of these formats holds its own sound. Playlists and concat lists, which
# name other files, are left out on purpose.
_SIGNATURES = {
    "wav": rb"(RIFF|RF64|BW64)....WAVE",
    "aiff": rb"FORM....AIF[FC]",
    "caf": rb"caff\x00\x01",
    "flac": rb"fLaC",
    "ogg": rb"OggS\x00([\x02\x06]|.{13}\x00{4})",  # Marked as the first page, or numbered 0.
    "matroska": rb"\x1a\x45\xdf\xa3",
    "mov": rb"....ftyp(?!hei[cx]|mif1|avif)|[\x00-\x06]...(moov|mdat|wide|free|skip)",
    "amr": rb"#!AMR(-WB)?\n",
    "avi": rb"RIFF....AVI ",
}
# Longer forms, which sound does not match by chance, for finding a second recording joined to the first.
_RECORDING_START = re.compile(
    rb"R(IFF|F64)....(WAVE|AVI )|FORM....AIF[FC]|caff\x00\x01\x00\x00desc|fLaC[\x00\x80]\x00\x00\x22|OggS\x00\x02"
    rb"|\x1a\x45\xdf\xa3.{1,48}?(webm|matroska)|\x00\x00\x00.ftyp|#!AMR(-WB)?\n",
    re.DOTALL,
)
# A recorder puts the header in its first chunk only. Later ones hold Ogg pages, MP4 fragments or WebM clusters.
_LATER_CHUNK = re.compile(rb"\AOggS\x00|moof\x00\x00\x00\x10mfhd|\x1f\x43\xb6\x75.{1,14}\xe7", re.DOTALL)
# A chunk may also start inside a cluster. This matches a block's name and size, ahead of its track and flags.
_WEBM_BLOCK = re.compile(rb"\xa3([\x84-\xfe]|[\x40-\x7f].|\x10\x00..)(?=[\x81\x82]..\x80)", re.DOTALL)
_FRAMED = {"mp3": mp3_frame_size, "aac": aac_frame_size}
_LONGEST_FRAME = 2048
_MOST_TAGS = 4
_PADDING_SECONDS = 0.3  # Encoders pad the ends.


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnscorableError(
            "file_too_large", f"The file is over {MAX_BYTES >> 20} MB. Save it in a compressed format such as Opus."
        )


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS + _PADDING_SECONDS:
        raise UnscorableError(
            "too_long", f"The recording is over {MAX_SECONDS // 60} minutes long. Send one answer at a time."
        )


def check_header(header: bytes) -> None:
    """Refuse a file whose first `HEADER_BYTES` show that it is not audio or video in a format we read."""
    # A tag with cover art can fill the header, and hide the format until the worker sees the whole file.
    if _after_tags(header) < HEADER_BYTES // 2:
        identify(header)


def identify(data: bytes) -> tuple[str, int]:
    """The demuxer for a file, and the offset at which its content starts."""
    if not data:
        raise UnscorableError("empty_file", "The file is empty. Record the answer again.")
    start = _after_tags(data)
    header = data[start : start + HEADER_BYTES]
    if demuxer := _by_signature(header):
        return demuxer, start
    # These have no signature, and a file cut from a stream may open with padding or the end of a frame.
    for sync in re.finditer(rb"\xff", header[: 2 * _LONGEST_FRAME]):
        for demuxer, frame_size in _FRAMED.items():
            if starts_run(header, sync.start(), frame_size):
                # More than that is lost sound, which is left in for the walk over the frames to find.
                is_harmless = len(header[: sync.start()].lstrip(b"\0")) <= 2 * frame_size(header, sync.start())
                return demuxer, start + sync.start() * is_harmless
    if _LATER_CHUNK.search(header) or _has_webm_blocks(header):
        raise UnscorableError(
            "first_chunk_missing",
            "The recording's first chunk, which holds its header, is missing. "
            "Join all of the recorder's chunks in order, and send them as one file.",
        )
    raise UnscorableError(
        "unsupported_format",
        "The file is not audio in a supported format. Send WAV, FLAC, MP3, Ogg, WebM, MP4 or AAC.",
    )


def joined_at(data: bytes, end: int) -> tuple[str, int] | None:
    """The demuxer and the offset of a recording that follows one which ends here, if any does."""
    for start in (_after_tags(data, end), end + 1):  # A chunk of odd size is followed by a byte of padding.
        if _RECORDING_START.match(data, start) and (demuxer := _by_signature(data[start : start + 32])):
            return demuxer, start
        for demuxer, frame_size in _FRAMED.items():
            if starts_run(data, start, frame_size):
                return demuxer, start
    return None


def next_recording(data: bytes, at: int) -> int:
    """Where the next recording with a signature starts, or the end of the file."""
    return found.start() if (found := _RECORDING_START.search(data, at)) else len(data)


def _by_signature(header: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, header, re.DOTALL)), None)


def _has_webm_blocks(header: bytes) -> bool:
    """Whether one block's size leads exactly to the start of another."""
    for block in _WEBM_BLOCK.finditer(header):
        size = int.from_bytes(block[1]) & (2 ** (7 * len(block[1])) - 1)
        if _WEBM_BLOCK.match(header, block.end() + size):
            return True
    return False


def _after_tags(data: bytes, start: int = 0) -> int:
    for _ in range(_MOST_TAGS):
        start += tag_size(data, start)
    return start
