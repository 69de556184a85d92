"""speechocean762, as a folder with `labels.csv`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosody_core.audio.decode import decode
from prosody_core.tables import Row, read_table


@dataclass(frozen=True)
class RatedClip:
    path: Path
    speaker: str
    is_child: bool
    gender: str
    text: str
    fluency: float
    delivery: float

    def samples(self) -> np.ndarray:
        return decode(self.path).samples


def read_split(folder: Path, split: str) -> list[RatedClip]:
    def read(row: Row) -> RatedClip:
        age, fluency, delivery = (float(row.required(column)) for column in ("age", "fluency", "prosodic"))
        path = folder / row.required("file")
        return RatedClip(
            path, row.required("speaker"), age < 18, row.text("gender"), row.text("text"), fluency, delivery
        )

    table = read_table(folder / "labels.csv", required=["file", "split", "speaker", "age", "fluency", "prosodic"])
    return [read(row) for row in table.rows if row.text("split") == split]
