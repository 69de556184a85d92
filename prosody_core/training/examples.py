"""The training material as features, each copy beside its originals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prosody_core.features.extract import extract_features
from prosody_core.features.types import Features
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip
from prosody_core.training.material import Kind, make_takes


@dataclass(frozen=True)
class Example:
    kind: Kind
    clips: tuple[RatedClip, ...]
    features: Features
    originals: tuple[Features, ...]


def make_examples(cache: AcousticsCache, clips: Sequence[RatedClip]) -> list[Example]:
    """From one speaker's clips."""
    examples, originals = [], {}
    for take in make_takes(clips, cache):
        if take.analysis.words:
            features = extract_features(take.analysis)
            if take.kind == "rated":
                originals[take.sources[0]] = features
            if take.analysis.refusal is None:
                before = [extract_features(take.original)] if take.original else [originals[at] for at in take.sources]
                sources = tuple(clips[at] for at in take.sources)
                examples.append(Example(take.kind, sources, features, tuple(before)))
    return examples


def median_ratings(examples: Sequence[Example], name: str) -> np.ndarray:
    return np.array([np.mean([getattr(clip, name) for clip in example.clips]) for example in examples])
