"""The speech model's output kept on disk, so that a second fit or report takes minutes. About 1 MB a clip."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosody_core import codec
from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.answer import measure_answer
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import Recording
from prosody_core.task import FREE_TASK, Task
from prosody_core.versions import ANALYSIS_VERSION


@dataclass(frozen=True)
class AcousticsCache:
    folder: Path | None

    def file(self, path: Path) -> Acoustics:
        return self.sound(f"{path.parent.name}/{path.name}", lambda _: decode(path).samples)

    def sound(self, name: str, make: Callable[[np.random.Generator], np.ndarray], task: Task = FREE_TASK) -> Acoustics:
        """`name` seeds the generator that `make` is given, and stands for the sound and the task in the cache."""
        digest = hashlib.sha256(name.encode()).hexdigest()[:24]
        entry = self.folder and self.folder / f"{ANALYSIS_VERSION}-{digest}"
        if entry and entry.exists():
            return codec.from_bytes(entry.read_bytes(), Acoustics)
        acoustics = measure_answer(Recording(make(np.random.default_rng(int(digest, 16)))), task)
        if entry:
            entry.parent.mkdir(parents=True, exist_ok=True)
            part = entry.with_suffix(f".{os.getpid()}")
            part.write_bytes(codec.to_bytes(acoustics, compression=0))
            part.replace(entry)
        return acoustics
