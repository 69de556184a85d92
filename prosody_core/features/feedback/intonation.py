"""Remarks on the tune. A phrase's ending is the speaker's choice, so only a habit of rising draws one."""

from collections.abc import Iterator

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.feedback.remarks import (
    Feedback,
    Kind,
    can_quote,
    clock,
    full_stretches,
    quoted,
    times,
)
from prosody_core.features.lapses import find_accent_lapses
from prosody_core.features.observations import voiced_semitones
from prosody_core.features.tune import Tune
from prosody_core.features.wording import Wording

FLAT = Kind("flat_pitch", "intonation", "Let your voice rise and fall on the important words.")
MISSED_ACCENT = Kind("key_word_not_lifted", "intonation", "Lift your voice on the key word of each phrase.")
STRAY_ACCENT = Kind(
    "small_word_lifted", "intonation", "Keep your voice level on small words, and move it on key words."
)
RISING = Kind("rising_statements", "intonation", "Let your voice fall at the end of a statement, to sound finished.")
KINDS = (FLAT, MISSED_ACCENT, STRAY_ACCENT, RISING)

_FLAT_SEMITONES, _FEWEST_VOICED_FRAMES = 2.0, 100
_FEWEST_RISES = 3
_EXPECTED_LIFT, _MISSED_LIFT = 0.25, -0.2
"""Height over the neighbouring syllables, in the speaker's usual steps."""


def faults(analysis: Analysis, *, is_weak: bool) -> list[Iterator[Feedback]]:
    """Any one accent may be the speaker's choice, so words are pointed out only where intonation `is_weak`."""
    flat = list(_flat_pitch(analysis))
    on_words = [_accent_lapses(analysis), _dips(analysis)] if is_weak and not flat else []
    return [iter(flat), _rising_statements(analysis), *on_words]


def _flat_pitch(analysis: Analysis) -> Iterator[Feedback]:
    for chunk in full_stretches(analysis, analysis.chunks):
        pitch = voiced_semitones(analysis.pitch.between(chunk.start, chunk.end))
        if len(pitch) >= _FEWEST_VOICED_FRAMES and np.ptp(np.percentile(pitch, (5, 95))) < _FLAT_SEMITONES:
            yield FLAT.at(
                chunk, f"Your pitch hardly moves {times(chunk)}. Let it rise and fall on the important words."
            )
            return


def _accent_lapses(analysis: Analysis) -> Iterator[Feedback]:
    for lapse in find_accent_lapses(analysis):
        if can_quote(word := analysis.words[lapse.word]):
            place = f"on {quoted([word])} at {clock(word.start)}"
            if lapse.kind == "misplaced_accent":
                yield STRAY_ACCENT.at(word, f"Your voice jumps up {place}. Save that for the key words.")
            else:
                yield MISSED_ACCENT.at(word, f"Your voice stays level {place}. Move it there to bring the word out.")
            return


def _dips(analysis: Analysis) -> Iterator[Feedback]:
    """A key word that lies below its neighbours, where natives would put it above them."""
    wording = Wording(analysis)
    tune = Tune(analysis, wording)
    said, expected = tune.said["lift"], tune.expected["lift"]
    rows = np.flatnonzero(wording.strong & (expected > _EXPECTED_LIFT) & (said < _MISSED_LIFT))
    for word in (analysis.words[wording.word[row]] for row in rows[np.argsort((said - expected)[rows])]):
        if can_quote(word):
            message = f"Your voice dips on {quoted([word])} at {clock(word.start)}. Lift it to bring the word out."
            yield MISSED_ACCENT.at(word, message)
            return


def _rising_statements(analysis: Analysis) -> Iterator[Feedback]:
    ends = [last for last in analysis.syllables if last.tone and analysis.words[last.nucleus.word].punctuation == "."]
    rises = [analysis.words[last.nucleus.word] for last in ends if last.tone == "H-H%"]
    if len(rises) >= max(_FEWEST_RISES, len(ends) / 2):
        word = next(filter(can_quote, rises), rises[0])
        place = f"on {quoted([word])} " if can_quote(word) else ""
        yield RISING.at(
            word,
            f"{len(rises)} of {len(ends)} statements end on a high rise, as {place}at {clock(word.start)}. "
            "That can sound like a question; a fall sounds finished.",
        )
