"""The limits on a file, and its format as told by its first bytes. Cheap to import: the web process uses it."""

import re

from prosody_core.audio.frames import aac_frame_size, id3_size, mp3_frame_size, starts_run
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
    "ogg": rb"OggS\x00",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "mov": rb"....ftyp(?!hei[cx]|mif1|avif)|[\x00-\x06]...(moov|mdat|wide|free|skip)",
    "amr": rb"#!AMR(-WB)?\n",
    "avi": rb"RIFF....AVI ",
}
_FRAMED = {"mp3": mp3_frame_size, "aac": aac_frame_size}
_LONGEST_FRAME = 2048
_MOST_TAGS = 4


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnscorableError(
            "file_too_large", f"The file is over {MAX_BYTES >> 20} MB. Save it in a compressed format such as Opus."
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
    for demuxer, signature in _SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return demuxer, start
    # These have no signature, and a file cut from a stream may open with padding or the end of a frame.
    for sync in re.finditer(rb"\xff", header[: 2 * _LONGEST_FRAME]):
        for demuxer, frame_size in _FRAMED.items():
            if starts_run(header, sync.start(), frame_size):
                # More than that is lost sound, which is left in for the walk over the frames to find.
                is_harmless = len(header[: sync.start()].lstrip(b"\0")) <= 2 * frame_size(header, sync.start())
                return demuxer, start + sync.start() * is_harmless
    raise UnscorableError(
        "unsupported_format",
        "The file is not audio in a supported format. Send WAV, FLAC, MP3, Ogg, WebM, MP4 or AAC.",
    )


def _after_tags(data: bytes) -> int:
    start = 0
    for _ in range(_MOST_TAGS):
        start += id3_size(data, start)
    return start
