"""The bytes of an audio or video file become a `Recording`."""

from pathlib import Path

import av

from prosody_core.audio.containers import split
from prosody_core.audio.formats import MAX_BYTES, check_length, check_size
from prosody_core.audio.losses import Loss, ends_in_sound, mend
from prosody_core.audio.mixdown import Mixdown
from prosody_core.audio.parts import damaged
from prosody_core.audio.recording import Recording
from prosody_core.audio.track import Track
from prosody_core.errors import Notice, UnscorableError

_UNFINISHED = Notice(
    "unfinished_file", "The file breaks off and does not state its length, so the answer's end may be missing."
)


def decode(source: bytes | Path) -> Recording:
    """Raises `UnscorableError` for any fault in the file's content, and `OSError` if a path cannot be read.

    The codes are `empty_file`, `file_too_large`, `unsupported_format`, `first_chunk_missing`, `no_audio`,
    `damaged_audio` and `too_long`. A file that has lost only a little is flagged `missing_audio` or `unfinished_file`.
    """
    mixdown = Mixdown()
    losses: list[Loss] = []
    seconds = unplaced_seconds = 0.0
    unfinished = False
    try:
        for part in split(_read(source)):
            track = Track(part)
            for frame in track.frames():
                check_length(seconds + track.seconds)
                mixdown.add(frame)
            placed, unplaced = track.missing()
            losses += [Loss(seconds + loss.at, loss.seconds) for loss in placed]
            seconds += track.seconds
            unplaced_seconds += unplaced
            unfinished |= track.unfinished
        samples = mixdown.finish()
    except av.FFmpegError as error:
        raise damaged("its header cannot be read") from error
    if not len(samples):
        if losses or unplaced_seconds or unfinished or part.kept_share < 1:
            raise damaged("none of its sound can be decoded")
        raise UnscorableError("no_audio", "The file holds no sound. Check the microphone and record again.")
    flags = (_UNFINISHED,) if unfinished or (part.open_ended and ends_in_sound(samples)) else ()
    return mend(Recording(samples, mixdown.clipped_share, flags), losses, unplaced_seconds)


def _read(source: bytes | Path) -> bytes:
    if not isinstance(source, bytes):
        with source.open("rb") as file:
            check_size(source.stat().st_size)
            source = file.read(MAX_BYTES + 1)  # A pipe has no size until it is read.
    check_size(len(source))
    return source
