"""Mixed recordings in which it is known who speaks when, for fitting the speaker network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, zip_longest
from pathlib import Path

import numpy as np

from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.signal.pitch import STEP_SAMPLES, STEP_SECONDS
from prosody_core.analysis.spans import are_inside, find_runs
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.training import channels
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.backgrounds import Backgrounds, at_level, in_room, mix_under
from prosody_core.training.manipulations import room_tone

NOBODY = -1
SCENE_SECONDS = 20
_MARGIN_STEPS = 8
_OVERLAP_STEPS = 15


@dataclass(frozen=True, eq=False)
class Scene:
    samples: np.ndarray
    speakers: np.ndarray
    """For each 10 ms step, the number of the speaker in the foreground, or `NOBODY`."""
    talk: np.ndarray
    """For each step, whether somebody talks in the background."""


@dataclass(frozen=True)
class Speaker:
    number: int
    clips: tuple[Path, ...]


def monologue(speaker: Speaker, cache: AcousticsCache, rng: np.random.Generator, *, seconds: float) -> Scene:
    """The speaker's stretches of speech, with pauses of any length between them."""
    hesitancy = rng.choice((0.1, 0.4, 1.0))
    sounds, speaking = [], []
    for index in rng.permutation(len(speaker.clips)).tolist():
        samples, runs = decode(speaker.clips[index]).samples, analyse_acoustics(cache.file(speaker.clips[index])).runs()
        steps = samples[: len(samples) // STEP_SAMPLES * STEP_SAMPLES].reshape(-1, STEP_SAMPLES)
        inside = are_inside((np.arange(len(steps)) + 0.5) * STEP_SECONDS, runs)
        for run in runs:
            rows = slice(
                max(round(run.start / STEP_SECONDS) - _MARGIN_STEPS, 0), round(run.end / STEP_SECONDS) + _MARGIN_STEPS
            )
            pause = 2 + round(rng.exponential(hesitancy) / STEP_SECONDS)
            sounds += [steps[rows].ravel(), room_tone(samples, rng, seconds=pause * STEP_SECONDS)]
            speaking += [inside[rows], np.zeros(pause, bool)]
            if sum(map(len, speaking)) * STEP_SECONDS > seconds:
                return _scene(sounds, speaking, speaker)
    return _scene(sounds, speaking, speaker)


def random_scene(
    speaker: Speaker,
    others: Sequence[Speaker],
    backgrounds: Backgrounds,
    cache: AcousticsCache,
    rng: np.random.Generator,
) -> Scene:
    """One speaker alone, after another's turn, or over talk; then perhaps a room, noise, music and a poor line."""
    scene = monologue(speaker, cache, rng, seconds=rng.choice((4, 10, SCENE_SECONDS, SCENE_SECONDS)))
    if rng.random() < 0.3:
        scene = replace(scene, samples=channels.drift(scene.samples, rng))
    other = others[int(rng.integers(len(others)))]
    kind = rng.random()
    if kind < 0.15:
        scene = _after_turn(scene, monologue(other, cache, rng, seconds=rng.uniform(3, 8)), rng)
    elif kind < 0.65:
        scene = _over_talk(scene, other.clips, rng)
    return _in_surroundings(scene, backgrounds, rng)


def _in_surroundings(scene: Scene, backgrounds: Backgrounds, rng: np.random.Generator) -> Scene:
    samples = scene.samples
    if rng.random() < 0.12:
        samples = in_room(samples, backgrounds.rooms[0])
    if rng.random() < 0.3:
        sounds = backgrounds.music if rng.random() < 0.4 else backgrounds.noises
        samples = mix_under(
            samples, decode(sounds[int(rng.integers(len(sounds)))]).samples, rng, below_db=rng.uniform(5, 22)
        )
    return replace(scene, samples=channels.random_channel(samples, rng) if rng.random() < 0.45 else samples)


def lively_scene(
    speaker: Speaker,
    others: Sequence[Speaker],
    backgrounds: Backgrounds,
    cache: AcousticsCache,
    rng: np.random.Generator,
) -> Scene:
    """One speaker who exclaims, trails off and perhaps sneezes. Their softer speech is not somebody else's talk."""
    scene = monologue(speaker, cache, rng, seconds=SCENE_SECONDS)
    edges = np.cumsum(rng.uniform(0.4, 2.5, 3 * SCENE_SECONDS))
    decibels = rng.normal(0, 4, len(edges)) + rng.uniform(6, 14, len(edges)) * (rng.random(len(edges)) < 0.15)
    samples = scene.samples * 10 ** (np.interp(np.arange(len(scene.samples)) / SAMPLE_RATE, edges - 1, decibels) / 20)
    if rng.random() < 0.3:
        noise = at_level(
            decode(backgrounds.noises[int(rng.integers(len(backgrounds.noises)))]).samples, samples, rng.uniform(3, 12)
        )
        burst = samples[rng.integers(len(samples)) :][:SAMPLE_RATE]
        burst += noise[np.abs(noise).argmax() // 2 :][: len(burst)]
    scene = replace(scene, samples=(0.5 * samples / np.abs(samples).max()).astype(np.float32))
    if rng.random() < 0.25:
        scene = _over_talk(scene, others[int(rng.integers(len(others)))].clips, rng)
    return _in_surroundings(scene, backgrounds, rng)


def conversation(
    speaker: Speaker,
    others: Sequence[Speaker],
    backgrounds: Backgrounds,
    cache: AcousticsCache,
    rng: np.random.Generator,
) -> Scene:
    """Turns with somebody further from the microphone. However quiet they are, they are not talk in the background."""
    near, far = (
        monologue(each, cache, rng, seconds=SCENE_SECONDS / 2)
        for each in (speaker, others[int(rng.integers(len(others)))])
    )
    distant = at_level(_from_afar(far.samples, rng), near.samples, -rng.uniform(3, 18))
    turns = [_turns(scene, rng) for scene in (near, replace(far, samples=distant))]
    samples = np.zeros(len(near.samples) + len(far.samples), np.float32)
    speakers = np.full(len(samples) // STEP_SAMPLES, NOBODY)
    end = 0
    for turn in filter(None, chain.from_iterable(zip_longest(*turns[:: rng.choice((1, -1))]))):
        start = max(0, end - int(rng.exponential(_OVERLAP_STEPS)))
        end = start + len(turn.speakers)
        samples[start * STEP_SAMPLES : end * STEP_SAMPLES] += turn.samples
        speakers[start:end] = np.where(turn.speakers == NOBODY, speakers[start:end], turn.speakers)
    return _in_surroundings(Scene(samples, speakers, np.zeros(len(speakers), bool)), backgrounds, rng)


def _turns(scene: Scene, rng: np.random.Generator) -> list[Scene]:
    """Cut where some of its stretches of speech end."""
    ends = [last + _MARGIN_STEPS for _, last in find_runs(scene.speakers != NOBODY)[:-1] if rng.random() < 0.4]
    return [
        Scene(
            scene.samples[first * STEP_SAMPLES : last * STEP_SAMPLES],
            scene.speakers[first:last],
            scene.talk[first:last],
        )
        for first, last in pairwise([0, *ends, len(scene.speakers)])
    ]


def _from_afar(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.6:
        return samples
    return channels.colour(
        channels.reverberate(samples, rng, seconds=rng.uniform(0.2, 0.7), direct_db=rng.uniform(-3, 10)), rng
    )


def without_speech(samples: np.ndarray) -> Scene:
    steps = len(samples) // STEP_SAMPLES
    return Scene(samples, np.full(steps, NOBODY), np.zeros(steps, bool))


def _scene(sounds: list[np.ndarray], speaking: list[np.ndarray], speaker: Speaker) -> Scene:
    mask = np.concatenate(speaking)
    return Scene(np.concatenate(sounds), np.where(mask, speaker.number, NOBODY), np.zeros(len(mask), bool))


def _after_turn(scene: Scene, turn: Scene, rng: np.random.Generator) -> Scene:
    """A louder turn must not make the answer that follows it seem to be in the background."""
    samples = np.r_[at_level(turn.samples, scene.samples, rng.uniform(-3, 14)), scene.samples]
    return Scene(samples, np.r_[turn.speakers, scene.speakers], np.r_[turn.talk, scene.talk])


def _over_talk(scene: Scene, clips: Sequence[Path], rng: np.random.Generator) -> Scene:
    before, after = (round(rng.exponential(1.5 if rng.random() < 0.85 else 8) / STEP_SECONDS) for _ in range(2))
    speakers = np.pad(scene.speakers, (before, after), constant_values=NOBODY)
    samples = np.pad(scene.samples, (before * STEP_SAMPLES, after * STEP_SAMPLES))
    talk = np.resize(
        np.concatenate([decode(clips[index]).samples for index in rng.permutation(len(clips))[:4].tolist()]),
        len(samples),
    )
    talk = at_level(_from_afar(talk, rng), scene.samples, -rng.uniform(6, 22))
    audible = np.ones(len(speakers), bool)
    if rng.random() < 0.2:
        first = rng.integers(len(speakers))
        audible = np.roll(np.arange(len(speakers)) < max(4 * SAMPLE_RATE // STEP_SAMPLES, len(speakers) // 3), first)
    return Scene(np.asarray(samples + talk * np.repeat(audible, STEP_SAMPLES), np.float32), speakers, audible)
