"""What the speaker network is fitted on: scenes of the training speakers, and sounds without speech."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from prosody_core.analysis.recognition import load_speech_model
from prosody_core.analysis.signal.windows import measure_signal, plan_windows, take
from prosody_core.analysis.speakers.network import INPUT_LAYERS, frame_cues
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.backgrounds import Backgrounds, read_backgrounds
from prosody_core.training.channels import random_channel, resample
from prosody_core.training.corpus import read_split
from prosody_core.training.natives import read_natives
from prosody_core.training.non_speech import random_non_speech
from prosody_core.training.parallel import map_all
from prosody_core.training.scenes import (
    NOBODY,
    SCENE_SECONDS,
    Scene,
    Speaker,
    conversation,
    lively_scene,
    random_scene,
    without_speech,
)

_VALIDATION_EVERY = 7
"""These speakers are left out, so that the thresholds in `analysis/speakers` could be set on them."""
_MOST_CLIPS = 20
_SCENES = (random_scene, random_scene, random_scene, conversation, lively_scene)
"""For a speaker with one clip. One with several gets twice as many."""
_SYNTHETIC_SOUNDS = 30


@dataclass(frozen=True, eq=False)
class EncodedScene:
    """One row for each of the encoder's frames."""

    layers: np.ndarray
    cues: np.ndarray
    speakers: np.ndarray
    talk: np.ndarray


def make_scenes(corpora: Path, cache: AcousticsCache, *, jobs: int | None) -> list[EncodedScene]:
    clips = defaultdict(list)
    for learner in read_split(corpora / "speechocean762", "train"):
        clips["learner", learner.speaker].append(learner.path)
    for native in read_natives(corpora / "librispeech", "train"):
        clips["native", native.speaker].append(native.path)
    everybody = [Speaker(number, tuple(paths[:_MOST_CLIPS])) for number, paths in enumerate(clips.values())]
    speakers = [speaker for speaker in everybody if speaker.number % _VALIDATION_EVERY]
    backgrounds = read_backgrounds(corpora / "backgrounds")
    spoken = map_all(partial(_scenes_of, speakers, backgrounds, cache), speakers, jobs=jobs)
    return [scene for own in spoken for scene in own] + _encode(map(without_speech, _other_sounds(backgrounds)))


def _scenes_of(
    speakers: Sequence[Speaker], backgrounds: Backgrounds, cache: AcousticsCache, speaker: Speaker
) -> list[EncodedScene]:
    rng, others = np.random.default_rng(speaker.number), [other for other in speakers if other != speaker]
    makers = _SCENES * min(len(speaker.clips), 2)
    return _encode(make(speaker, others, backgrounds, cache, rng) for make in makers)


def _other_sounds(backgrounds: Backgrounds) -> Iterator[np.ndarray]:
    """Slowed copies bring cries and barks down into the range of a voice."""
    rng = np.random.default_rng(0)
    for samples in (decode(path).samples for path in backgrounds.noises):
        yield from (samples, *(random_channel(resample(samples, 10, slower), rng) for slower in (13, 17)))
    length = SCENE_SECONDS * SAMPLE_RATE
    for samples in (decode(path).samples for path in backgrounds.music):
        yield from (resample(samples[part * length :][:length], 10, slower) for part, slower in enumerate((10, 13, 8)))
    yield from (random_non_speech(rng, seconds=4) for _ in range(_SYNTHETIC_SOUNDS))


def _encode(scenes: Iterable[Scene]) -> list[EncodedScene]:
    """Scenes without any voicing are dropped, as the network never sees such a recording."""
    encoder, encoded = load_speech_model()[0], []
    for scene in scenes:
        signal = measure_signal(scene.samples)
        if plan := plan_windows(signal):
            steps = np.concatenate(plan)
            layers = np.concatenate([encoder.encode(signal.excerpt(each)).layers[:, INPUT_LAYERS] for each in plan])
            labels = take(scene.speakers, steps[::2], outside=NOBODY), take(scene.talk, steps[::2], outside=False)
            encoded.append(
                EncodedScene(layers.reshape(len(layers), -1).astype(np.float16), frame_cues(signal, steps), *labels)
            )
    return encoded
