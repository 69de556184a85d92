"""Whose doing it is that a response has no score. That decides how its item counts in a sitting."""

from enum import StrEnum


class Cause(StrEnum):
    TEST_TAKER = "test_taker"
    """The item counts as the floor of the scale."""
    UPLOAD = "upload"
    SERVICE = "service"
    """After either kind of fault, the sitting waits for a retake, a retry, an override or a waiver."""


_CAUSES = {
    # Anyone can bring these about in front of a working microphone. If one of them were excused, it would be a way to
    # escape a hard item. Where a microphone was really broken, the platform allows a retake.
    "silent": Cause.TEST_TAKER,
    "not_speech": Cause.TEST_TAKER,
    "too_little_speech": Cause.TEST_TAKER,
    "looped": Cause.TEST_TAKER,
    "not_english": Cause.TEST_TAKER,
    "unintelligible": Cause.TEST_TAKER,
    "off_task": Cause.TEST_TAKER,
    "no_answer": Cause.TEST_TAKER,
    # A good answer may lie behind any of these. Spoiling a file on purpose earns no result until a person decides.
    "empty_file": Cause.UPLOAD,
    "no_audio": Cause.UPLOAD,
    "first_chunk_missing": Cause.UPLOAD,
    "damaged_audio": Cause.UPLOAD,
    "unsupported_format": Cause.UPLOAD,
    "wrong_sample_rate": Cause.UPLOAD,
    "file_too_large": Cause.UPLOAD,
    "too_long": Cause.UPLOAD,
}


def cause_of(code: str) -> Cause:
    """Any other code is taken for our fault: that holds a result back, where a wrong floor would be issued."""
    return _CAUSES.get(code, Cause.SERVICE)
