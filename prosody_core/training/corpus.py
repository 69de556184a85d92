"""speechocean762, as a folder with `labels.csv` and `ratings.csv`."""

from pathlib import Path

import numpy as np

from prosody_core.audio.decode import decode
from prosody_core.evaluation.evidence import ADULT_AGE
from prosody_core.ratings.clips import Clip
from prosody_core.ratings.folders import read_corpus

Ratings = dict[Path, list[tuple[float, ...]]]
"""Each rater's fluency and delivery rating of each clip, and then pronunciation if `ratings.csv` has `accuracy`."""


class RatedClip(Clip):
    """A clip whose speaker's age and gender, and whose raters' medians, are all known."""

    @property
    def is_child(self) -> bool:
        return float(self.rated.groups["age"]) < ADULT_AGE

    @property
    def gender(self) -> str:
        return self.rated.groups["gender"]

    @property
    def fluency(self) -> float:
        return self.rated.resolved["fluency"]

    @property
    def delivery(self) -> float:
        return self.rated.resolved["delivery"]

    @property
    def pronunciation(self) -> float:
        return self.rated.resolved["pronunciation"]

    def samples(self) -> np.ndarray:
        return decode(self.path).samples


def read_split(folder: Path, split: str) -> list[RatedClip]:
    return [RatedClip(**vars(clip)) for clip in read_corpus(folder, split=split, needs_text=True).clips]


def read_ratings(folder: Path) -> Ratings:
    ratings = {}
    for clip in read_corpus(folder).clips:
        given = clip.rated.ratings
        scores = [given[score] for score in ("fluency", "delivery", "pronunciation") if score in given]
        ratings[clip.path] = [tuple(score[rater] for score in scores) for rater in given.get("delivery", ())]
    return ratings
