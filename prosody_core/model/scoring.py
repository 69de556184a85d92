"""Scores for a response, if it holds enough speech."""

from dataclasses import replace

from prosody_core.errors import Notice
from prosody_core.features.types import Features
from prosody_core.model.model import Model
from prosody_core.model.scores import Scores

MIN_SPEECH_SECONDS = 0.8
"""About three words. A platform can raise it, but not lower it."""

_VERY_SHORT_SECONDS = 5
VERY_SHORT = Notice(
    "very_short", f"There are under {_VERY_SHORT_SECONDS} seconds of speech, so the score is less sure."
)


def score_features(features: Features, model: Model, *, min_speech_seconds: float | None = None) -> Scores | Notice:
    needed = max(min_speech_seconds or 0, MIN_SPEECH_SECONDS)
    if features.speech_seconds < needed:
        return Notice(
            "too_little_speech",
            f"We heard only {features.speech_seconds:.1f} seconds of speech and need at least {needed:g}. "
            "Record a longer answer.",
        )
    scores = model.apply(features)
    return (
        replace(scores, flags=(*scores.flags, VERY_SHORT)) if features.speech_seconds < _VERY_SHORT_SECONDS else scores
    )
