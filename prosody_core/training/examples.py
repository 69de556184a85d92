"""The training material as features, each copy beside its originals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.pronunciation.network import shipped_ensemble
from prosody_core.features.extract import extract_features
from prosody_core.features.types import Features
from prosody_core.training import tunes
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.backgrounds import read_backgrounds
from prosody_core.training.corpus import RatedClip, read_split
from prosody_core.training.material import Interference, Kind, make_takes
from prosody_core.training.natives import NativeClip, few_per_reader, read_natives
from prosody_core.training.parallel import map_all

_SHORTEST_NATIVE_SECONDS = 8


@dataclass(frozen=True)
class Example:
    kind: Kind
    speaker: str
    features: Features
    originals: tuple[Features, ...]
    clips: tuple[RatedClip, ...] = ()
    """The rated clips that it was made from. A native's reading has none."""


def make_examples(corpora: Path, cache: AcousticsCache, *, jobs: int | None) -> list[Example]:
    """Pronunciation is judged by networks that have not heard the speaker, as a new speaker's would be."""
    natives = read_natives(corpora / "librispeech", "train")
    interference = Interference([clip.path for clip in natives], read_backgrounds(corpora / "backgrounds"))
    learners = [
        list(own) for _, own in groupby(read_split(corpora / "speechocean762", "train"), lambda clip: clip.speaker)
    ]
    made = map_all(partial(_of_learner, cache, interference), learners, jobs=jobs)
    made += map_all(partial(_of_native, cache), few_per_reader(natives), jobs=jobs)
    return [example for own in made for example in own]


def _of_learner(cache: AcousticsCache, interference: Interference, clips: Sequence[RatedClip]) -> list[Example]:
    speaker = clips[0].speaker
    examples, originals = [], {}
    for take in make_takes(
        clips, cache, interference, partial(analyse_acoustics, networks=shipped_ensemble().without(speaker))
    ):
        if take.analysis.words:
            features = extract_features(take.analysis)
            if take.kind == "rated":
                originals[take.sources[0]] = features
            if take.analysis.refusal is None:
                before = [extract_features(take.original)] if take.original else [originals[at] for at in take.sources]
                examples.append(
                    Example(take.kind, speaker, features, tuple(before), tuple(clips[at] for at in take.sources))
                )
    return examples


def _of_native(cache: AcousticsCache, clip: NativeClip) -> list[Example]:
    """The reading, and the same analysis with wrong tunes. Only the named metrics see those."""
    analysis = analyse_acoustics(cache.file(clip.path), networks=shipped_ensemble().without(clip.speaker))
    if analysis.refusal or analysis.speech_seconds < _SHORTEST_NATIVE_SECONDS:
        return []
    original, rng = extract_features(analysis), np.random.default_rng(list(clip.path.name.encode()))
    wrong = (tunes.inverted(analysis.pitch), tunes.backwards(analysis.pitch), tunes.wobble(analysis.pitch, rng))
    retuned = (extract_features(replace(analysis, pitch=pitch)) for pitch in wrong)
    return [
        Example("native", clip.speaker, original, ()),
        *(Example("retuned", clip.speaker, each, (original,)) for each in retuned),
    ]


def median_ratings(examples: Sequence[Example], name: str) -> np.ndarray:
    return np.array([np.mean([getattr(clip, name) for clip in example.clips]) for example in examples])
