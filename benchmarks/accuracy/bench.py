"""What every section needs: the corpora, and the product's own path from sound to result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.pipeline import score
from prosody_core.ratings.tables import Row, read_table
from prosody_core.result import Measurement, Result
from prosody_core.task import FREE_TASK, Task
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip, read_split
from prosody_core.training.parallel import map_all

Table = Iterator[tuple[str, ...]]
"""The header, then the rows."""


@dataclass(frozen=True)
class Bench:
    corpora: Path
    cache: AcousticsCache
    jobs: int | None

    def split(self, name: str) -> list[RatedClip]:
        return read_split(self.corpora / "speechocean762", name)

    def labelled(self, corpus: str) -> list[tuple[Path, Row]]:
        rows = read_table(self.corpora / corpus / "labels.csv", required=["file", "speaker"]).rows
        return [(self.corpora / corpus / row.text("file"), row) for row in rows]

    def map[Item, T](self, function: Callable[[AcousticsCache, Item], T], items: Sequence[Item]) -> list[T]:
        return map_all(partial(function, self.cache), items, jobs=self.jobs)

    def score_files(self, paths: Sequence[Path]) -> list[Result]:
        return self.map(score_path, paths)


def score_acoustics(acoustics: Acoustics, transcript: str | None = None, task: Task = FREE_TASK) -> Result:
    return score(Measurement.of(analyse_acoustics(acoustics, transcript=transcript, task=task)))


def score_path(cache: AcousticsCache, path: Path) -> Result:
    return score_acoustics(cache.file(path))


def values(results: Sequence[Result], name: str = "delivery") -> np.ndarray:
    """NaN where there is no score."""
    return np.array([result.scores and result.scores[name] for result in results], dtype=float)


def held_out(labelled: Sequence[tuple[Path, Row]]) -> np.ndarray:
    """Thresholds were chosen on the first, third, fifth... speaker in sorted order. This marks the others' rows."""
    others = sorted({row.text("speaker") for _, row in labelled})[1::2]
    return np.array([row.text("speaker") in others for _, row in labelled])
