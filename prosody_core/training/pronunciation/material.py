"""What the networks are fitted on: rated learners and natives, with and without their text, and altered copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.assembly import assemble
from prosody_core.analysis.pronunciation.inputs import FrameBasis, PhoneInputs, describe_phones
from prosody_core.analysis.types import FRAME_LEVEL, Analysis
from prosody_core.analysis.words.following import follow, words_of
from prosody_core.audio.decode import decode
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import random_channel, resample
from prosody_core.training.corpus import RatedClip
from prosody_core.training.material import ALTERATIONS, Alteration
from prosody_core.training.natives import NativeClip
from prosody_core.training.pronunciation.marks import Marks, RatedWord, marks_by_text, marks_by_time, native_marks
from prosody_core.training.pronunciation.swaps import marks_after_swaps, swap_words

_COMPONENTS = 112
_FRAMES_PER_CLIP = 40
_JOINED_CLIPS = 6
_COPIES_PER_RECOGNISED = 3
"""One altered copy in this many has the recogniser's words, and the others the text's."""
_NATIVE_RATINGS = (10.0, 10.0, 10.0)
_RESIZED_PERCENTS = (88, 91, 94, 106, 109, 112)


def _resize(samples: np.ndarray, _: Analysis, rng: np.random.Generator) -> np.ndarray:
    """Played a little faster or slower, it is another speaker's voice with the same faults."""
    return resample(samples, 100, int(rng.choice(_RESIZED_PERCENTS)))


_ALTERATIONS: tuple[tuple[str, Alteration], ...] = (
    ("channel", lambda samples, _, rng: random_channel(samples, rng)),
    ("resized", _resize),
    ("with pauses", ALTERATIONS["paused"]),
    ("resized", _resize),
)
"""None of them changes a mark. The readings take them in turn."""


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

    @property
    def name(self) -> str:
        return " ".join(path.name for path in self.paths)

    def acoustics(self, cache: AcousticsCache) -> Acoustics:
        return cache.sound(self.name, lambda _: self.samples()) if len(self.paths) > 1 else cache.file(self.paths[0])

    def marks(self, analysis: Analysis) -> Marks:
        """For an analysis of its own text."""
        return native_marks(analysis) if self.words is None else marks_by_text(analysis, self.words)


@dataclass(frozen=True, eq=False)
class Example:
    reading: Reading
    kind: str
    """`text`, `recognised`, `swapped` or `altered`."""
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
    levels = np.concatenate([rng.choice(each.acoustics(cache).frames.levels, _FRAMES_PER_CLIP) for each in readings])
    frames = levels * np.float32(FRAME_LEVEL)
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
        return assemble(acoustics, acoustics.spoken)
    reading = follow(words_of(text), acoustics.spoken, acoustics, lambda words, _: np.ones(len(words)))
    return assemble(acoustics, reading.spoken)


def _takes(reading: Reading, number: int, cache: AcousticsCache) -> Iterator[tuple[str, Analysis, Acoustics, Marks]]:
    acoustics = reading.acoustics(cache)
    recognised = align_on_trust(acoustics, None)
    text = reading.text or recognised.transcript
    marked = align_on_trust(acoustics, text)
    if not marked.words:
        return
    marks = reading.marks(marked)
    yield "text", marked, acoustics, marks
    yield "recognised", recognised, acoustics, marks_by_time(recognised, marked, marks)
    if number % 2 or reading.words is None:
        swapped = align_on_trust(acoustics, swap_words(marked, np.random.default_rng(number)))
        yield "swapped", swapped, acoustics, marks_after_swaps(swapped, marked, marks)
    if len(marked.words) < 2:
        return
    turn, which = divmod(number, len(_ALTERATIONS))
    name, change = _ALTERATIONS[which]
    acoustics = cache.sound(f"{name} {reading.name}", lambda rng: change(reading.samples(), marked, rng))
    if (altered := align_on_trust(acoustics, text)).words:
        shown = altered if turn % _COPIES_PER_RECOGNISED else align_on_trust(acoustics, None)
        marks = reading.marks(altered)
        yield "altered", shown, acoustics, marks if shown is altered else marks_by_time(shown, altered, marks)
