"""Splits a file into its recordings, and finds how much of each is there.

FFmpeg is built to play what it can: it stops quietly where a file is cut off, and reads only the first of two joined
recordings. Either would pass for a shorter answer, so we follow each container's own lengths.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from prosody_core.audio.formats import identify, joined_at, next_recording
from prosody_core.audio.frames import aac_frame_size, mp3_frame_size
from prosody_core.audio.parts import Part, Steps, big_endian, bounded_steps, damaged, little_endian
from prosody_core.audio.streams import MOST_STRAY_BYTES, TRAILER, walk_frames, walk_ogg

_MOST_PARTS = 4000  # Some recorders give each quarter of a second a header of its own.
_PLACEHOLDER_SIZE = 10**9  # Programs that stream a file write 0, or a size of some gigabytes.
_MISCOUNTED_BYTES = 64  # Hand-written recorders often count the header as sound.
_CHUNK_NAME = re.compile(rb"[ -~\xa9]{4}")
_AVI_CHUNK = re.compile(rb"\d\d(wb|dc|db)")
_EBML_HEADER, _SEGMENT, _CLUSTER, _BLOCK_GROUP, _BLOCKS = 0x1A45DFA3, 0x18538067, 0x1F43B675, 0xA0, (0xA1, 0xA3)
_CLUSTER_ELEMENTS = {*_BLOCKS, 0xE7, 0xA7, 0xAB, 0x5854, 0xBF, 0xEC, 0x9B, 0xFA, 0xFB, 0xA4, 0x75A1, 0x75A2}
_SECTIONS = {_EBML_HEADER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770, 0x1254C367}
_CLUSTER_OR_HEADER = re.compile(rb"\x1f\x43\xb6\x75|\x1a\x45\xdf\xa3")
_FRAGMENT_OR_HEADER = re.compile(rb"moof|ftyp")


def split(data: bytes) -> Iterator[Part]:
    following: tuple[str, int] | None = identify(data)
    steps = bounded_steps()
    for _ in range(_MOST_PARTS + 1):
        if following is None:
            return
        demuxer, start = following
        part, end = _WALKERS[demuxer](data, start, steps)
        yield part
        following = joined_at(data, end)
    raise damaged("it is made of too many separate recordings")


def _unsized(demuxer: str, data: bytes, start: int, _steps: Steps) -> tuple[Part, int]:
    end = next_recording(data, start + 1)
    return Part(demuxer, data[start:end]), end


def _sized(demuxer: str, data: bytes, start: int, body: int, size: int, block: int = 1) -> tuple[Part, int]:
    """A recording whose header says that `size` bytes follow `body`. A streamed one gives no size, or a wrong one."""
    is_stated = 0 < size < _PLACEHOLDER_SIZE
    if is_stated and joined_at(data, body + size):
        return Part(demuxer, data[start : body + size]), body + size
    end = next_recording(data, body)
    surplus = end - body - size
    kept_share = (end - body) / size if is_stated and surplus < -_MISCOUNTED_BYTES else 1
    open_ended = not is_stated or surplus > _MISCOUNTED_BYTES
    stray = (end - body) % block
    is_cut = open_ended and stray > 0
    return Part(demuxer, data[start : end - stray], kept_share, unfinished=is_cut, open_ended=open_ended), end


def _wav(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    at, block, long_size = start + 12, 1, 0
    for _ in steps:
        name, size, at = data[at : at + 4], little_endian(data, at + 4), at + 8
        if at > len(data):
            raise damaged("it was cut off before its sound")
        if name == b"data":
            break
        if name == b"fmt ":
            block = little_endian(data, at + 12, 2) or 1
        elif name == b"ds64":
            long_size = little_endian(data, at + 8, 8)
        at += size + size % 2
    size = long_size or size
    end = at + size
    if at < end <= len(data) and (_is_metadata(data, end) or _is_metadata(data, end + size % 2)):
        return Part("wav", data[start:end]), end if joined_at(data, end) else next_recording(data, end)
    return _sized("wav", data, start, at, size, block)


def _is_metadata(data: bytes, at: int) -> bool:
    is_chunk = _CHUNK_NAME.match(data, at) and at + 8 + little_endian(data, at + 4) <= len(data) + 1
    return bool(is_chunk or TRAILER.match(data, at) or len(data) - at < 8)


def _aiff(data: bytes, start: int, _steps: Steps) -> tuple[Part, int]:
    return _sized("aiff", data, start, start + 8, big_endian(data, start + 4))


def _caf(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    at = start + 8
    for _ in steps:
        if at >= len(data) or data.startswith(b"data", at):
            break
        at += 12 + big_endian(data, at + 4, 8)
    return _sized("caf", data, start, min(at + 12, len(data)), big_endian(data, at + 4, 8))


def _avi(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    end = next_recording(data, start + 1)
    at = first = data.find(b"movi", start, end) + 4
    if first < start + 12:
        raise damaged("it was cut off before its sound")
    stated = little_endian(data, first - 8) - 4
    last = min(first + stated, end) if stated > 0 else end
    breaks = []
    for _ in steps:
        name, size = data[at : at + 4], little_endian(data, at + 4)
        if at + 8 > last:
            break
        if _CHUNK_NAME.match(name) and at + 8 + size <= last:
            at += 12 if name == b"LIST" else 8 + size + size % 2
        else:
            resumed = found.start() if (found := _AVI_CHUNK.search(data, at + 1, last)) else last
            breaks.append((at - first, resumed - at))
            at = resumed
    kept = max(last - first - sum(size for _, size in breaks), 1)
    kept_share = kept / stated if 0 < stated < _PLACEHOLDER_SIZE else 1
    return Part("avi", data[start:last], kept_share, tuple((at / kept, size / kept) for at, size in breaks)), end


def _matroska(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    at, segment_end, cluster_end, packets, skipped, resumed = start, 0, 0, 0, 0, 0
    for _ in steps:
        name, body, size = _ebml_element(data, at)
        if at >= len(data) or (name == _EBML_HEADER and at > start):
            break
        if name in (_SEGMENT, _CLUSTER, _BLOCK_GROUP):
            # Browsers write as they record, and leave these sizes unknown.
            segment_end = body + size if name == _SEGMENT and size else segment_end
            cluster_end = body + size if name == _CLUSTER else cluster_end
            at = body
        elif name in _SECTIONS or (name in _CLUSTER_ELEMENTS and body + size <= len(data) and at != segment_end):
            if name in _BLOCKS and size > 4:
                is_laced = data[body + 3] & 6
                packets += 1 + (data[body + 4] if is_laced else 0)
            at = body + size
        elif at == segment_end or joined_at(data, at) or (at >= cluster_end and _is_stray(data, at)):
            break
        else:
            resumed = found.start() if (found := _CLUSTER_OR_HEADER.search(data, at + 1)) else len(data)
            at, skipped = resumed, skipped + resumed - at
    kept_share = (at - start - skipped) / (max(at, segment_end, cluster_end) - start)
    unfinished = not segment_end and (at < cluster_end or at == resumed or at > len(data))
    return Part("matroska", data[start:at], kept_share, packets=packets, unfinished=unfinished), at


def _is_stray(data: bytes, at: int) -> bool:
    """Whether a few bytes at the end of a Matroska file begin no element, as when an upload adds a line break."""
    return len(data) - at <= MOST_STRAY_BYTES and data[at] not in (*_CLUSTER_ELEMENTS, _CLUSTER >> 24)


def _ebml_element(data: bytes, at: int) -> tuple[int, int, int]:
    """An element's name, the offset of its body, and its size, which is 0 if unknown."""
    size_at = at + 9 - (big_endian(data, at, 1).bit_length() or 8)
    width = 9 - (big_endian(data, size_at, 1).bit_length() or 8)
    unknown = 2 ** (7 * width) - 1
    return big_endian(data, at, size_at - at), size_at + width, (big_endian(data, size_at, width) & unknown) % unknown


def _mov(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    at, names, boxes = start, set[bytes](), bytearray()
    for _ in steps:
        size, name = big_endian(data, at), data[at + 4 : at + 8]
        if at >= len(data) or (name == b"ftyp" and b"mdat" in names):
            break
        size = big_endian(data, at + 8, 8) if size == 1 else size or len(data) - at
        if _CHUNK_NAME.match(name) and size >= 8 and (at + size <= len(data) or name in (b"mdat", b"moov")):
            names.add(name)
            boxes += data[at : at + size]
        elif b"moof" in names and (found := _FRAGMENT_OR_HEADER.search(data, at + 12)) and found[0] == b"moof":
            size = found.start() - 4 - at
            boxes += size.to_bytes(4) + b"free".ljust(size - 4)  # FFmpeg steps over this to the next fragment.
        else:
            break
        at += size
    if not {b"moov", b"mdat"} <= names:
        raise damaged("it was cut off, or has lost the index that an MP4 needs")
    end = at if at >= len(data) or joined_at(data, at) else next_recording(data, at)
    if b"moof" not in names:
        return Part("mov", data[start:end]), end  # Phones append data of their own after a complete file.
    kept_share = len(boxes) / (end - start)
    return Part("mov", bytes(boxes), kept_share, unfinished=kept_share < 1), end


# Each takes the file, where a recording starts in it and the steps left. It gives the recording and where it ends.
_WALKERS: dict[str, Callable[[bytes, int, Steps], tuple[Part, int]]] = {
    "wav": _wav,
    "aiff": _aiff,
    "caf": _caf,
    "avi": _avi,
    "flac": partial(_unsized, "flac"),
    "amr": partial(_unsized, "amr"),
    "mp3": partial(walk_frames, "mp3", mp3_frame_size),
    "aac": partial(walk_frames, "aac", aac_frame_size),
    "ogg": walk_ogg,
    "matroska": _matroska,
    "mov": _mov,
}
