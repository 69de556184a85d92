"""Stretches in another language, within an answer that is partly English."""

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.spans import are_inside, find_runs, middles, total_seconds, widen_into_silence
from prosody_core.analysis.types import Ignored, Span
from prosody_core.analysis.words.doubts import english_fit

_FOREIGN_LOG_ODDS = 3.5
"""Learners' doubtful phrases pass it one time in twenty."""
_LEAST_EXCESS = 4.0
"""So a stretch must pass it by this much, in log odds times seconds."""
_NEIGHBOUR_ALLOWANCE = 1.5
"""A phrase that adjoins such a stretch may fall short by this much, and still belong to it."""
_BRIDGED_SECONDS = 1.0
_FOREIGN_NEIGHBOUR_FIT = 0.45
_LEAST_ENGLISH_SECONDS = 1.0
"""With less than this left, the recording is judged as a whole."""


def find_other_languages(acoustics: Acoustics) -> list[Ignored]:
    words = [item for item in acoustics.spoken if not item.is_filler]
    if not words:
        return []
    excess = np.full(len(words), np.nan)
    for phrase in (phrase for window in acoustics.windows for phrase in window.languages):
        excess[are_inside(middles(words), [phrase])] = phrase.foreign_log_odds - _FOREIGN_LOG_ODDS
    # A phrase too short to be asked about goes with its neighbours, unless it is clearly English.
    is_foreign = (excess > -_NEIGHBOUR_ALLOWANCE) | (
        np.isnan(excess) & [english_fit([word]) < _FOREIGN_NEIGHBOUR_FIT for word in words]
    )
    for first, last in find_runs(~is_foreign):
        if first > 0 and last < len(words) and total_seconds(words[first:last]) < _BRIDGED_SECONDS:
            is_foreign[first:last] |= excess[first - 1] > 0 and excess[last] > 0
    weighted = np.nan_to_num(excess).clip(0) * [word.duration for word in words]
    runs = [words[first:last] for first, last in find_runs(is_foreign) if weighted[first:last].sum() >= _LEAST_EXCESS]
    if total_seconds(words) - sum(map(total_seconds, runs)) < _LEAST_ENGLISH_SECONDS:
        return []
    spans = (widen_into_silence(Span(run[0].start, run[-1].end), acoustics.spoken) for run in runs)
    return [Ignored(span.start, span.end, "other_language") for span in spans]
