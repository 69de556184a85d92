"""Finds what an MP3, raw AAC or Ogg stream has lost. These can be picked up again after any damage."""

import re
import zlib
from itertools import pairwise
from typing import NamedTuple

from prosody_core.audio.formats import joined_at
from prosody_core.audio.frames import FrameSize, starts_run, tag_size
from prosody_core.audio.parts import Part, Steps, big_endian, damaged, little_endian

TRAILER = re.compile(rb"TAG|APETAGEX|LYRICSBEGIN|ID3")
# Anything longer after the last frame is what an interrupted download leaves in place of the sound.
MOST_STRAY_BYTES = 512

_FRAME_SYNC = re.compile(rb"\xff[\xe2-\xfd]")
_MOST_PADDING_BYTES = 4096
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OGG_SOUND = re.compile(rb"OpusHead|\x01vorbis|Speex|\x7fFLAC")
_FIRST_PAGE, _LAST_PAGE = 2, 4
_MOST_BAD_PAGES = 2000  # Bad pages may overlap, and each costs a checksum of up to 64 KB.


def walk_frames(demuxer: str, frame_size: FrameSize, data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    """The part holds whole frames only, as FFmpeg would try to play whatever lies between them."""
    promised = _promised_frames(data, start)
    at = end = start
    sound, frames = bytearray(), 0
    skipped: list[tuple[int, int]] = []  # The frames before each unreadable stretch, and its bytes.
    for _ in steps:
        size = frame_size(data, at)
        if frames and size and _promised_frames(data, at):
            break
        if size and at + size <= len(data):
            if at > end:
                skipped.append((frames, at - end))
            sound += data[at : at + size]
            at, end, frames = at + size, at + size, frames + 1
        elif at == len(data) or (frames and joined_at(data, at)):
            break
        else:
            at = _next_run(data, at + max(tag_size(data, at), 1), frame_size, steps)
            if TRAILER.match(data, end) or 0 < promised < frames:
                break

    frames = max(frames, 1)
    is_cut = _is_lost_sound(data[end:at], frame_size)
    if promised:
        # The count tells how much was removed, which the bytes cannot. It may or may not include its own frame.
        lost_share = max((promised + is_cut) / frames - 1, 0)
        skipped_bytes = sum(size for _, size in skipped)
        breaks = tuple((before / frames, lost_share * size / skipped_bytes) for before, size in skipped if lost_share)
        return Part(demuxer, bytes(sound), 1 / (1 + lost_share), breaks), at
    breaks = tuple((before / frames, size / len(sound)) for before, size in skipped)
    kept_share = (end - start) / (at - start) if is_cut else 1
    return Part(demuxer, bytes(sound), kept_share, breaks, unfinished=is_cut), at


def _next_run(data: bytes, at: int, frame_size: FrameSize, steps: Steps) -> int:
    syncs = (sync.start() for sync, _ in zip(_FRAME_SYNC.finditer(data, at), steps, strict=False))
    return next((sync for sync in syncs if starts_run(data, sync, frame_size)), len(data))


def _is_lost_sound(tail: bytes, frame_size: FrameSize) -> bool:
    if TRAILER.match(tail):
        return False
    harmless_bytes = MOST_STRAY_BYTES if tail.strip(b"\0") else _MOST_PADDING_BYTES
    return len(tail) > harmless_bytes or frame_size(tail.ljust(8, b"\xff"), 0) > 0


def _promised_frames(data: bytes, at: int) -> int:
    """The frame count that an MP3 encoder may write into a first, silent frame."""
    if data[at + 6 : at + 10] == b"\0\0\0\0":
        for name, count_offset in ((b"Xing", 8), (b"Info", 8), (b"VBRI", 14)):
            if (found := data.find(name, at, at + 44)) >= 0 and (name == b"VBRI" or big_endian(data, found + 4) & 1):
                return big_endian(data, found + count_offset)
    return 0


class _Page(NamedTuple):
    number: int
    granule: int
    """The count of samples up to the end of this page."""
    packets: int


def walk_ogg(data: bytes, start: int, steps: Steps) -> tuple[Part, int]:
    at = end = start
    whole_pages, sound_pages, bad_pages = bytearray(), [], 0
    sound_serial, is_past_headers, is_closed = None, False, False
    for _ in steps:
        body = at + 27 + big_endian(data, at + 26, 1)
        page = data[at : body + sum(data[at + 27 : body])]
        if not page.startswith(b"OggS") or len(page) < 27 or _ogg_checksum(page) != little_endian(page, 22):
            if at == len(data) or (at == end > start and joined_at(data, at)):
                break
            if (bad_pages := bad_pages + 1) > _MOST_BAD_PAGES:
                raise damaged("too many of its pages are corrupt")
            at = found if (found := data.find(b"OggS", at + 1)) >= 0 else len(data)
            continue
        kind, serial = page[5], little_endian(page, 14)
        if kind & _FIRST_PAGE and is_past_headers:
            break
        if sound_serial is None and _OGG_SOUND.match(data, body):
            sound_serial = serial
        if serial == sound_serial and (packets := sum(size < 255 for size in page[27 : body - at])):
            sound_pages.append(_Page(little_endian(page, 18), little_endian(page, 6, 8), packets))
        whole_pages += page
        at = end = at + len(page)
        is_past_headers = not kind & _FIRST_PAGE
        if sound_serial in (serial, None):
            is_closed = bool(kind & _LAST_PAGE)
    breaks = _lost_pages(sound_pages)
    kept_bytes = end - start if breaks else len(whole_pages)  # A break is measured better than by its bytes.
    kept_share = 1 if is_closed else kept_bytes / (at - start)
    return Part("ogg", bytes(whole_pages), kept_share, breaks, unfinished=not is_closed), at


def _lost_pages(pages: list[_Page]) -> tuple[tuple[float, float], ...]:
    """Where page numbers skip, the loss is the advance in samples that the next page's packets do not explain."""
    moves = [
        (page.number == before.number + 1, page.granule - before.granule, page.packets)
        for before, page in pairwise(pages)
        if page.granule > before.granule
    ]
    intact = [(samples, packets) for follows, samples, packets in moves if follows]
    packet_samples = sum(samples for samples, _ in intact) / max(sum(packets for _, packets in intact), 1)
    kept, breaks = 0.0, []
    for follows, samples, packets in moves:
        lost = 0 if follows else samples - packets * packet_samples
        if lost > packet_samples / 2:
            breaks.append((kept, lost))
        kept += samples - lost
    return tuple((before / max(kept, 1), lost / max(kept, 1)) for before, lost in breaks)


def _ogg_checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with every bit mirrored and nothing inverted."""
    mirrored = (page[:22] + bytes(4) + page[26:]).translate(_REVERSED_BITS)
    checksum = zlib.crc32(mirrored, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(checksum.to_bytes(4, "little").translate(_REVERSED_BITS))
