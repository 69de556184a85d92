"""What the networks are fitted on: rated learners and natives, with and without their text, and altered copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.assembly import assemble
from prosody_core.analysis.pronunciation.inputs import FrameBasis, PhoneInputs, describe_phones
from prosody_core.analysis.types import Analysis
from prosody_core.analysis.words.following import follow, words_of
from prosody_core.audio.decode import decode
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import random_channel
from prosody_core.training.corpus import RatedClip
from prosody_core.training.natives import NativeClip
from prosody_core.training.pronunciation.marks import Marks, RatedWord, marks_by_text, marks_by_time, native_marks
from prosody_core.training.pronunciation.swaps import marks_after_swaps, swap_words

_COMPONENTS = 112
_FRAMES_PER_CLIP = 40
_JOINED_CLIPS = 6
_NATIVE_RATINGS = (10.0, 10.0, 10.0)


@dataclass(frozen=True)
class Reading:
    """One speaker's recordings, played one after another."""

    paths: tuple[Path, ...]
    speaker: str
    text: str
    words: tuple[RatedWord, ...] | None
    """None for a native."""
    ratings: tuple[float, ...]
    """Pronunciation, delivery and fluency."""

    def samples(self) -> np.ndarray:
        return np.concatenate([decode(path).samples for path in self.paths])

    def acoustics(self, cache: AcousticsCache, *, degraded: bool = False) -> Acoustics:
        names = " ".join(path.name for path in self.paths)
        if degraded:
            return cache.sound(f"channel {names}", lambda rng: random_channel(self.samples(), rng))
        return cache.sound(names, lambda _: self.samples()) if len(self.paths) > 1 else cache.file(self.paths[0])


@dataclass(frozen=True, eq=False)
class Example:
    reading: Reading
    kind: str
    """`text`, `recognised`, `swapped` or `degraded`."""
    inputs: PhoneInputs
    marks: Marks


def learner_readings(clips: Sequence[RatedClip], words: dict[Path, list[RatedWord]]) -> list[Reading]:
    """Each of one speaker's clips, then some joined: otherwise only natives would be heard at length."""
    return [
        Reading(
            tuple(clip.path for clip in group),
            group[0].speaker,
            ". ".join(clip.text for clip in group),
            tuple(word for clip in group for word in words[clip.path]),
            tuple(np.mean([(clip.pronunciation, clip.delivery, clip.fluency) for clip in group], axis=0)),
        )
        for group in (*([clip] for clip in clips), clips[1::3][:_JOINED_CLIPS])
    ]


def native_reading(clip: NativeClip) -> Reading:
    return Reading((clip.path,), clip.speaker, clip.text, None, _NATIVE_RATINGS)


def fit_basis(readings: Sequence[Reading], cache: AcousticsCache) -> FrameBasis:
    """No rating enters, so all folds share it."""
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.choice(each.acoustics(cache).frames.vectors, _FRAMES_PER_CLIP) for each in readings])
    centre = frames.mean(axis=0, dtype=np.float32)
    layers = (frames - centre).swapaxes(0, 1)
    variances, axes = np.linalg.eigh(layers.swapaxes(1, 2) @ layers / len(frames))
    deviations = np.sqrt(variances[:, None, -_COMPONENTS:])
    # Half whitened, as full whitening would make the faint components, which are mostly noise, as loud as the rest.
    components = axes[..., -_COMPONENTS:] / np.sqrt(deviations * deviations.mean(axis=2, keepdims=True))
    return FrameBasis(*(each.astype(np.float16).astype(np.float32) for each in (centre, components)))


def make_examples(cache: AcousticsCache, basis: FrameBasis, numbered: tuple[int, Reading]) -> list[Example]:
    """The number decides which altered copies the reading gets."""
    number, reading = numbered
    return [
        Example(reading, kind, describe_phones(analysis, acoustics, basis), marks)
        for kind, analysis, acoustics, marks in _takes(reading, number, cache)
        if analysis.words
    ]


def align_on_trust(acoustics: Acoustics, text: str | None) -> Analysis:
    """No word of the text is turned down, as the worst said ones are those that there is most to learn from."""
    if text is None or not acoustics.spoken:
        return assemble(acoustics, acoustics.spoken, has_text=False)
    reading = follow(words_of(text), acoustics.spoken, acoustics, lambda words, _: np.ones(len(words)))
    return assemble(acoustics, reading.spoken, has_text=True)


def _takes(reading: Reading, number: int, cache: AcousticsCache) -> Iterator[tuple[str, Analysis, Acoustics, Marks]]:
    acoustics = reading.acoustics(cache)
    recognised = align_on_trust(acoustics, None)
    text = reading.text or recognised.transcript
    marked = align_on_trust(acoustics, text)
    if not marked.words:
        return
    marks = native_marks(marked) if reading.words is None else marks_by_text(marked, reading.words)
    yield "text", marked, acoustics, marks
    yield "recognised", recognised, acoustics, marks_by_time(recognised, marked, marks)
    if number % 2 or reading.words is None:
        swapped = align_on_trust(acoustics, swap_words(marked, np.random.default_rng(number)))
        yield "swapped", swapped, acoustics, marks_after_swaps(swapped, marked, marks)
    if number % 4 == 0:
        acoustics = reading.acoustics(cache, degraded=True)
        degraded = align_on_trust(acoustics, text if number % 8 else None)
        yield "degraded", degraded, acoustics, marks_by_time(degraded, marked, marks)
