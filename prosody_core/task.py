"""What a test-taker was asked to do."""

import math
from dataclasses import dataclass

from prosody_core.errors import InputError

LONGEST_TEXT = 20_000
"""Characters. Fifteen minutes of speech are about 15,000."""
LONGEST_SECONDS = 900


@dataclass(frozen=True)
class Task:
    """Every field is optional. Raises `InputError` for one that is out of range."""

    prompt: str | None = None
    """The question that was asked. Hearing it in the recording earns nothing."""
    passage: str | None = None
    """What was to be read or repeated."""
    expected_seconds: float | None = None
    """How long a full answer is."""
    answer_starts_at: float | None = None
    """Seconds before which nothing counts."""

    def __post_init__(self) -> None:
        for name, text in (("prompt", self.prompt), ("passage", self.passage)):
            if text and len(text) > LONGEST_TEXT:
                raise InputError(f"The {name} may have at most {LONGEST_TEXT:,} characters.")
        if self.expected_seconds is not None and not 0 < self.expected_seconds <= LONGEST_SECONDS:
            raise InputError(f"expected_seconds must be above 0 and at most {LONGEST_SECONDS}.")
        start = self.answer_starts_at
        if start is not None and not (math.isfinite(start) and 0 <= start <= LONGEST_SECONDS):
            raise InputError(f"answer_starts_at must be from 0 to {LONGEST_SECONDS} seconds.")


FREE_TASK = Task()
"""A task about which nothing is known."""
