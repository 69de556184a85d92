"""What each score is fitted to besides the ratings.

A contrast is an altered copy less its original. One of 0 points teaches the score to ignore that change. The other
contrasts, and the natives' scores, are model-labelled: their sizes are set here, and no rater gave them.
"""

from dataclasses import dataclass
from typing import Literal

from prosody_core.training.material import Kind


@dataclass(frozen=True)
class Contrast:
    """By how many `points` some terms of a score should move when a recording is altered."""

    kind: Kind
    weight: float
    points: float = 0.0
    terms: Literal["all", "named", "general"] = "all"


@dataclass(frozen=True)
class Anchor:
    """Where natives lie. Few learners are near the top of the scale, so their ratings cannot say."""

    score: float
    weight: float


_CHANNELS = (Contrast("channel", 1.8), Contrast("talk", 1.2), Contrast("surroundings", 1.5))
_NAMED_CHANNELS = (Contrast("channel", 0.9), Contrast("talk", 0.5), Contrast("surroundings", 0.7))
_GENERAL = (*_CHANNELS, Contrast("joined", 2.0, terms="general"), Contrast("flattened", 1.0, terms="general"))
_PACE = (*_GENERAL, Contrast("raced", 1.5, -0.7), Contrast("paused", 0.3, terms="general"))

CONTRASTS = {
    "fluency": (*_PACE, Contrast("equalised", 2.5), Contrast("paused", 1.4, -2.0, terms="named")),
    "intonation": (
        *_NAMED_CHANNELS,
        *(Contrast("flattened", 1.0, -3.5), Contrast("retuned", 1.1, -3.2)),
        *(Contrast("paused", 1.5), Contrast("equalised", 1.0)),
    ),
    "rhythm": (*_NAMED_CHANNELS, Contrast("paused", 2.0), Contrast("raced", 1.0), Contrast("equalised", 1.8, -2.7)),
    "pronunciation": (*_GENERAL, Contrast("paused", 1.5), Contrast("equalised", 2.5), Contrast("raced", 0.8, -0.5)),
    "delivery": (*_PACE, Contrast("equalised", 1.0, terms="general")),
}
ANCHORS = {"intonation": Anchor(9.0, 1.15), "rhythm": Anchor(8.8, 3.5), "pronunciation": Anchor(9.5, 0.5)}
