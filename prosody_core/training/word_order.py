"""Counting which classes of word follow which in English."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from prosody_core.analysis.screening.connected_speech import word_class
from prosody_core.analysis.types import UNCLEAR
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import read_split
from prosody_core.training.natives import read_natives

_COMMON_WORDS = 1200
_CHANCE_SHARE = 0.4
"""Learners hesitate, start again and are misheard, so this share of their pairs is taken to be chance."""


def read_sentences(corpora: Path, cache: AcousticsCache) -> list[list[str]]:
    """The training texts, and the recognised words of the readers who have none."""
    natives = [
        clip.text.lower().split()
        or [item.text for item in cache.file(clip.path).spoken if item.text != UNCLEAR and not item.is_filler]
        for clip in read_natives(corpora / "librispeech", "train")
    ]
    return natives + [
        text.lower().split() for text in sorted({clip.text for clip in read_split(corpora / "speechocean762", "train")})
    ]


def fit_word_order(sentences: Sequence[Sequence[str]], destination: Path) -> None:
    """Witten-Bell smoothing of class bigrams, as log ratios to the unigrams."""
    common = {word for word, _ in Counter(word for words in sentences for word in words).most_common(_COMMON_WORDS)}
    classed = [[word_class(word, common) for word in words] for words in sentences]
    singles = Counter(name for names in classed for name in names)
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for one, other in (pair for names in classed for pair in pairwise(names)):
        following[one][other] += 1
    table = {}
    for one, counts in sorted(following.items()):
        unseen = len(counts) / (len(counts) + counts.total())
        ratios = {
            name: unseen + (1 - unseen) * count / counts.total() * singles.total() / singles[name]
            for name, count in counts.items()
        }
        table[one] = {
            name: round(float(np.log(_CHANCE_SHARE + (1 - _CHANCE_SHARE) * ratio)), 1)
            for name, ratio in sorted((ratios | {"": unseen}).items())
        }
    destination.write_text(json.dumps(table, separators=(",", ":")))
