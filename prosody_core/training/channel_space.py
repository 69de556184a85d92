"""Finding the directions in which channel changes move the vector, from clips and their altered copies."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.features.extract import extract_features
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import random_channel
from prosody_core.training.corpus import RatedClip, read_split
from prosody_core.training.parallel import map_all

DIRECTIONS = 64
_EVERY_NTH_CLIP = 4


def fit_channel_space(corpora: Path, cache: AcousticsCache, destination: Path, *, jobs: int | None = None) -> None:
    """From speechocean762's training speakers. No rating is used."""
    clips = read_split(corpora / "speechocean762", "train")[::_EVERY_NTH_CLIP]
    pairs = [pair for pair in map_all(partial(_vectors, cache), clips, jobs=jobs) if len(pair) == 2]
    originals, copies = np.array(pairs, np.float32).transpose(1, 0, 2)
    np.save(destination, main_shifts(originals, copies).astype(np.float16))


def main_shifts(originals: np.ndarray, copies: np.ndarray, count: int = DIRECTIONS) -> np.ndarray:
    """The directions that hold most of the differences, with each entry weighed by its spread among the originals."""
    spread = originals.std(axis=0) + 1e-3
    _, _, directions = randomized_svd((copies - originals) / spread, count, random_state=0)
    return np.asarray(directions * spread)


def _vectors(cache: AcousticsCache, clip: RatedClip) -> list[np.ndarray]:
    """Of the clip and of its copy, as far as words were found in them."""
    copy = cache.sound(f"channel {clip.path.name}", lambda rng: random_channel(clip.samples(), rng))
    analyses = (analyse_acoustics(acoustics) for acoustics in (cache.file(clip.path), copy))
    return [extract_features(analysis).vector for analysis in analyses if analysis.words]
