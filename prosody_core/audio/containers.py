"""Checks that a file is whole.

FFmpeg is built to play what it can: it stops quietly where a file is cut off, and skips what it cannot parse. Either
would turn damage into a shorter answer, so we follow each container's own lengths from its first byte to its last.
"""

import re
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from prosody_core.audio.frames import FrameSize, aac_frame_size, id3_size, mp3_frame_size, starts_run
from prosody_core.errors import UnscorableError

_MOST_PIECES = 1_000_000  # Fifteen minutes in the smallest frames that any codec uses are 360,000.
_MOST_PARTS = 1000
_PLACEHOLDER_SIZE = 10**9  # Programs that stream a WAV write 0, or a size of some gigabytes.
_MISCOUNTED_BYTES = 64  # Hand-written recorders often count the header as sound.
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_EBML_HEADER, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
_BLOCK_GROUP, _BLOCKS = 0xA0, (0xA1, 0xA3)
_MATROSKA_SMALL_ELEMENTS = {
    *_BLOCKS, 0xE7, 0xA7, 0xAB, 0x5854, 0xBF, 0xEC, 0x9B, 0xFA, 0xFB, 0xA4, 0x75A1, 0x75A2,
}  # fmt: skip
_MATROSKA_SECTIONS = {_EBML_HEADER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367}
_CHUNK_NAME = re.compile(rb"[ -~\xa9]{4}")
_TRAILER = re.compile(rb"TAG|APETAGEX|LYRICSBEGIN|ID3")


@dataclass
class Contents:
    parts: list[tuple[int, int]] = field(default_factory=list)
    """Byte ranges that each decode alone. There are several where recordings were joined end to end."""
    fewest_packets: Counter[int] = field(default_factory=Counter)
    """By a part's start: how many packets, of any track, the demuxer must find in it."""
    unfinished: bool = False
    """The recorder never closed the file. It may be complete, or may have been cut between two pieces."""
    steps: int = 0

    def take_step(self) -> bool:
        """Bounds the walk, which a crafted file could otherwise keep going for minutes."""
        self.steps += 1
        if self.steps > _MOST_PIECES:
            raise damaged("it is made of too many pieces")
        return True


def damaged(cause: str) -> UnscorableError:
    return UnscorableError("damaged_audio", f"The file is damaged: {cause}. Upload or record the answer again.")


def cut_short() -> UnscorableError:
    return damaged("it was cut off before its end")


def inspect(data: bytes, demuxer: str, start: int) -> Contents:
    """Where the recordings in a file lie. Raises `UnscorableError` if it is truncated or its structure is broken."""
    contents = Contents()
    while start < len(data):
        if len(contents.parts) == _MOST_PARTS:
            raise damaged("it is made of too many separate recordings")
        end, next_start = _WALKERS.get(demuxer, _whole)(data, start, contents)
        contents.parts.append((start, end))
        start = next_start
    return contents


# A walker returns where the recording at `start` ends, and where the next one starts (the file's end if none does).
_Walker = Callable[[bytes, int, Contents], tuple[int, int]]


def _whole(data: bytes, _start: int, _contents: Contents) -> tuple[int, int]:
    return len(data), len(data)


def _little(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _big(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size])


def _within(data: bytes, end: int) -> int:
    if end > len(data):
        raise cut_short()
    return end


def _broken(at: int) -> UnscorableError:
    return damaged(f"its content is corrupt near byte {at:,}")


def _wav(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at, block, long_size = start + 12, 1, 0
    while contents.take_step():
        name, size, at = data[at : at + 4], _little(data, at + 4), _within(data, at + 8)
        if name == b"data":
            break
        if name == b"fmt ":
            block = _little(data, at + 12, 2) or 1
        elif name == b"ds64":
            long_size = _little(data, at + 8, 8)
        at += size + size % 2
    size = long_size or size
    if size < _PLACEHOLDER_SIZE:
        end = at + size
        _within(data, end - _MISCOUNTED_BYTES)
        if following := re.compile(rb"\0?(RIFF....WAVE)", re.DOTALL).match(data, end):
            return end, following.start(1)
        if at < end <= len(data) and (_is_metadata(data, end) or _is_metadata(data, end + size % 2)):
            return end, len(data)
    # A streamed header gives no size, or that of the first buffer only.
    return len(data) - (len(data) - at) % block, len(data)


def _is_metadata(data: bytes, at: int) -> bool:
    is_chunk = _CHUNK_NAME.match(data, at) and at + 8 + _little(data, at + 4) <= len(data) + 1
    return bool(is_chunk or _TRAILER.match(data, at) or len(data) - at < 8)


def _aiff(data: bytes, start: int, _contents: Contents) -> tuple[int, int]:
    if (size := _big(data, start + 4)) < _PLACEHOLDER_SIZE:
        _within(data, start + 8 + size - _MISCOUNTED_BYTES)
    return len(data), len(data)


def _avi(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at = start
    while contents.take_step():
        if at >= len(data):
            break
        name, size = data[at : at + 4], _little(data, at + 4)
        if not _CHUNK_NAME.match(name):
            raise _broken(at)
        is_list = name in (b"RIFF", b"LIST")
        if not is_list or size < _PLACEHOLDER_SIZE:
            _within(data, at + 8 + size)
        at += 12 if is_list else 8 + size + size % 2
    return len(data), len(data)


def _caf(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at = start + 8
    while contents.take_step():
        size = _big(data, at + 4, 8)
        if at == len(data) or size == 2**64 - 1:
            break
        at = _within(data, at + 12 + size)
    return len(data), len(data)


def _framed(frame_size: FrameSize, data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at, frames = start, 0
    while contents.take_step():
        if not (size := frame_size(data, at)) or (frames and _promised_frames(data, at)):
            break
        at, frames = _within(data, at + size), frames + 1
    if frames < _promised_frames(data, start):
        raise cut_short() if at + 4 > len(data) else _broken(at)
    end = at
    while contents.take_step():
        if not (size := 128 if data.startswith(b"TAG", at) else id3_size(data, at)):
            break
        at += size
    if starts_run(data, at, frame_size):
        return end, at
    if at < len(data) and not _TRAILER.match(data, at) and not _is_padding(data, at):
        raise cut_short() if len(data) - at < 8 else _broken(at)
    return end, len(data)


def _is_padding(data: bytes, at: int) -> bool:
    """A little filler. Much of it is what an interrupted download leaves in place of the sound."""
    return len(data) - at <= 4096 and not data[at:].strip(b"\0")


def _promised_frames(data: bytes, at: int) -> int:
    """The frame count that an MP3 encoder may write into a first, silent frame."""
    if data[at + 6 : at + 10] == b"\0\0\0\0":
        for name, count_offset in ((b"Xing", 8), (b"Info", 8), (b"VBRI", 14)):
            if (found := data.find(name, at, at + 44)) >= 0 and (name == b"VBRI" or _big(data, found + 4) & 1):
                return _big(data, found + count_offset)
    return 0


def _ogg(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at, past_first_pages = start, False
    next_page: dict[int, int] = {}  # By serial number, for the streams that have not ended.
    while contents.take_step():
        if at == len(data) or (at > start and not next_page):
            break
        if not b"OggS".startswith(data[at : at + 4]):
            raise _broken(at)
        body = _within(data, at + 27) + data[at + 26]
        page = data[at : _within(data, body + sum(data[at + 27 : body]))]
        is_first, is_last, serial, number = page[5] & 2, page[5] & 4, _little(page, 14), _little(page, 18)
        if is_first and past_first_pages:
            break
        if _ogg_checksum(page) != _little(page, 22) or number != next_page.get(serial, number):
            raise _broken(at)
        next_page[serial] = number + 1
        if is_last:
            del next_page[serial]
        at, past_first_pages = at + len(page), not is_first
    contents.unfinished |= bool(next_page)
    if data.startswith(b"OggS", at) and not _little(data, at + 5, 1) & 2:
        return len(data), len(data)  # Some recorders mark every page that they flush as the last.
    following = data.find(b"OggS", at)
    return at, following if following >= 0 else len(data)


def _ogg_checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with every bit mirrored and nothing inverted."""
    mirrored = (page[:22] + bytes(4) + page[26:]).translate(_REVERSED_BITS)
    checksum = zlib.crc32(mirrored, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(checksum.to_bytes(4, "little").translate(_REVERSED_BITS))


def _matroska(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at, declared_end = start, 0
    while contents.take_step():
        if at == len(data):
            break
        size_at = _within(data, at + _ebml_width(data, at))
        name = _big(data, at, size_at - at)
        if name == _EBML_HEADER and at > start:
            return at, at
        if at == declared_end > 0 and name not in (*_MATROSKA_SECTIONS, _CLUSTER):
            return at, len(data)
        width = _ebml_width(data, size_at)
        body, unknown = _within(data, size_at + width), 2 ** (7 * width) - 1
        size = _big(data, size_at, width) & unknown
        if name in (_SEGMENT, _CLUSTER, _BLOCK_GROUP):
            # Browsers write as they record, and leave these sizes unknown.
            end = 0 if size == unknown else _within(data, body + size)
            at, declared_end = body, end if name == _SEGMENT and size else declared_end
        elif name in _MATROSKA_SMALL_ELEMENTS or name in _MATROSKA_SECTIONS:
            at = _within(data, body + size)
            if name in _BLOCKS and size > 4:
                flags = body + _ebml_width(data, body) + 2
                is_laced = _big(data, flags, 1) & 6
                contents.fewest_packets[start] += 1 + (_big(data, flags + 1, 1) if is_laced else 0)
        else:
            raise _broken(at)
    return at, at


def _ebml_width(data: bytes, at: int) -> int:
    return 9 - _big(data, at, 1).bit_length() if _big(data, at, 1) else 1


def _mov(data: bytes, start: int, contents: Contents) -> tuple[int, int]:
    at, names = start, [b""]
    while contents.take_step():
        size, name = _big(data, at), data[at + 4 : at + 8]
        if at == len(data) or (name == b"ftyp" and b"mdat" in names):
            break
        size = _big(data, at + 8, 8) if size == 1 else size or len(data) - at
        if not _CHUNK_NAME.match(name) or size < 8 or at + size > len(data):
            if {b"moov", b"mdat"} <= set(names) and b"moof" not in names:
                return len(data), len(data)  # Phones append data of their own after a complete file.
            raise cut_short() if at + max(size, 8) > len(data) else _broken(at)
        names.append(name)
        at += size
    if names[-1] == b"moof" or not {b"moov", b"mdat"} <= set(names):
        raise cut_short()
    return at, at


_WALKERS: dict[str, _Walker] = {
    "wav": _wav,
    "aiff": _aiff,
    "avi": _avi,
    "caf": _caf,
    "mp3": partial(_framed, mp3_frame_size),
    "aac": partial(_framed, aac_frame_size),
    "ogg": _ogg,
    "matroska": _matroska,
    "mov": _mov,
}
