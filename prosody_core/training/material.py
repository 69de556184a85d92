"""What the default model is fitted on: each speaker's rated clips, and altered copies of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.training import manipulations
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.backgrounds import Backgrounds, in_room, mix_under
from prosody_core.training.channels import random_channel
from prosody_core.training.corpus import RatedClip

Kind = Literal[
    "rated", "transcribed", "joined", "native",
    "channel", "talk", "surroundings", "flattened", "retuned", "equalised", "paused", "raced",
]  # fmt: skip
Alteration = Callable[[np.ndarray, Analysis, np.random.Generator], np.ndarray]

GOOD_RATING = 8
_JOINED_SIZES = (3, 5, 12)
_ALTERED_PER_SPEAKER = 3


@dataclass(frozen=True)
class Take:
    kind: Kind
    sources: tuple[int, ...]
    """Which of the speaker's clips it was made from."""
    analysis: Analysis
    original: Analysis | None = None
    """What it is a copy of, if not of those clips as they are."""


ALTERATIONS: dict[Kind, Alteration] = {
    "flattened": lambda samples, analysis, _: manipulations.flatten_pitch(samples, analysis),
    "equalised": lambda samples, analysis, _: manipulations.equalise_syllables(samples, analysis),
    "paused": lambda samples, analysis, rng: manipulations.insert_pauses(
        samples, analysis, rng, per_word=rng.uniform(0.2, 0.5), seconds=rng.uniform(0.4, 1.1)
    ),
    "raced": lambda samples, analysis, rng: manipulations.race(samples, analysis, speed=rng.uniform(1.5, 2.2)),
}


@dataclass(frozen=True)
class Interference:
    """Real sounds to mix into the copies."""

    talk: Sequence[Path]
    backgrounds: Backgrounds

    def add_talk(self, samples: np.ndarray, _: Analysis, rng: np.random.Generator) -> np.ndarray:
        talk = decode(self.talk[int(rng.integers(len(self.talk)))]).samples
        return mix_under(samples, talk, rng, below_db=rng.uniform(9, 17))

    def add_music_or_room(self, samples: np.ndarray, _: Analysis, rng: np.random.Generator) -> np.ndarray:
        if rng.random() < 0.35:
            return in_room(samples, self.backgrounds.rooms[0])
        music = decode(self.backgrounds.music[int(rng.integers(len(self.backgrounds.music)))]).samples
        return mix_under(samples, music, rng, below_db=rng.uniform(10, 20))


def make_takes(
    clips: Sequence[RatedClip], cache: AcousticsCache, interference: Interference, analyse: Callable[..., Analysis]
) -> Iterator[Take]:
    """`clips` are one speaker's. `analyse` is called as `analyse_acoustics` is."""
    originals: dict[int, Analysis] = {}
    for index, clip in enumerate(clips):
        acoustics = cache.file(clip.path)
        analysis = analyse(acoustics)
        if analysis.words:
            originals[index] = analysis
            yield Take("rated", (index,), analysis)
            yield Take("transcribed", (index,), analyse(acoustics, transcript=clip.text))

    def alter(kind: Kind, index: int, change: Alteration) -> Take:
        clip = clips[index]
        acoustics = cache.sound(f"{kind} {clip.path.name}", lambda rng: change(clip.samples(), originals[index], rng))
        return Take(kind, (index,), analyse(acoustics))

    for index in list(originals)[::2]:
        yield alter("channel", index, lambda samples, _, rng: random_channel(samples, rng))
    for index in list(originals)[1::7]:
        yield alter("talk", index, interference.add_talk)
    good = [index for index in originals if clips[index].delivery >= GOOD_RATING and len(originals[index].words) > 3]
    for offset, (kind, change) in enumerate(ALTERATIONS.items()):
        for index in np.roll(good, -offset * _ALTERED_PER_SPEAKER)[:_ALTERED_PER_SPEAKER].tolist():
            yield alter(kind, index, change)

    # Like ratings go together, as they would within one answer.
    by_rating = sorted(originals, key=lambda index: clips[index].delivery)
    sizes = np.random.default_rng(list(clips[0].speaker.encode())).permutation(_JOINED_SIZES)
    for group in filter(len, np.split(by_rating, np.cumsum(sizes)[:-1])):
        parts = [(clips[index], originals[index]) for index in group]
        acoustics = cache.sound(f"joined {[clip.path.name for clip, _ in parts]}", partial(_join_on_any_channel, parts))
        yield Take("joined", tuple(group.tolist()), analyse(acoustics))

    sources = tuple(by_rating[1::5])
    name = f"answer {clips[0].speaker}"
    answer = join_clips([(clips[index], originals[index]) for index in sources], np.random.default_rng(0))
    original = analyse(cache.sound(name, lambda _: answer))
    yield Take("joined", sources, original)
    changes: dict[Kind, Alteration] = {
        "raced": _race_either_way,
        "channel": lambda samples, _, rng: random_channel(samples, rng),
        "talk": interference.add_talk,
        "surroundings": interference.add_music_or_room,
    }
    for kind, change in changes.items():
        yield Take(kind, sources, analyse(cache.sound(f"{kind} {name}", partial(change, answer, original))), original)


def _race_either_way(samples: np.ndarray, analysis: Analysis, rng: np.random.Generator) -> np.ndarray:
    speed = rng.uniform(1.3, 1.9)
    if rng.random() < 0.5:
        return manipulations.speed_up(samples, speed=speed)
    return manipulations.race(samples, analysis, speed=speed)


def join_clips(parts: Sequence[tuple[RatedClip, Analysis]], rng: np.random.Generator) -> np.ndarray:
    """One long answer, with ordinary pauses between its sentences."""
    pieces, gaps = [], []
    for clip, analysis in parts:
        samples, speech = clip.samples(), analysis.speech
        assert speech is not None
        pieces.append(
            samples[max(0, round((speech.start - 0.1) * SAMPLE_RATE)) : round((speech.end + 0.1) * SAMPLE_RATE)]
        )
        gaps.append(manipulations.room_tone(samples, rng, seconds=rng.uniform(0.1, 0.8)))
    return manipulations.join(pieces, gaps[:-1])


def _join_on_any_channel(parts: Sequence[tuple[RatedClip, Analysis]], rng: np.random.Generator) -> np.ndarray:
    samples = join_clips([parts[index] for index in rng.permutation(len(parts)).tolist()], rng)
    return random_channel(samples, rng) if rng.random() < 0.4 else samples
