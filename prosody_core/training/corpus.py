"""speechocean762, as a folder with `labels.csv` and `ratings.csv`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosody_core.audio.decode import decode
from prosody_core.ratings.tables import Row, read_table

Ratings = dict[Path, list[tuple[float, float]]]
"""Each rater's fluency and delivery rating of each clip."""


@dataclass(frozen=True)
class RatedClip:
    path: Path
    speaker: str
    is_child: bool
    gender: str
    text: str
    fluency: float
    delivery: float
    """The raters' medians."""

    def samples(self) -> np.ndarray:
        return decode(self.path).samples


def read_split(folder: Path, split: str) -> list[RatedClip]:
    def read(row: Row) -> RatedClip:
        age, fluency, delivery = (float(row.required(column)) for column in ("age", "fluency", "prosodic"))
        speaker, gender, text = (row.required(column) for column in ("speaker", "gender", "text"))
        return RatedClip(folder / row.required("file"), speaker, age < 18, gender, text, fluency, delivery)

    table = read_table(folder / "labels.csv", required=["file", "split", "speaker", "age", "fluency", "prosodic"])
    return [read(row) for row in table.rows if row.text("split") == split]


def read_ratings(folder: Path) -> Ratings:
    ratings = defaultdict(list)
    for row in read_table(folder / "ratings.csv", required=["file", "fluency", "prosodic"]).rows:
        ratings[folder / row.required("file")].append((float(row.required("fluency")), float(row.required("prosodic"))))
    return ratings
