"""What a scale's levels are called and what they mean, by default and as a platform has edited them."""

from dataclasses import dataclass, replace
from typing import Any

from prosody_core.model.scores import DEFAULT_SCALE, Scale

_DEFAULT_WORDING = {
    "Starting": "Speaks in single words or short fragments, with long stops. A listener often cannot follow.",
    "Emerging": "Speaks in short groups of words, with frequent pauses and restarts. A listener has to work to follow.",
    "Developing": "Gets through sentences, but unevenly and with many pauses. A listener can follow with some effort.",
    "Confident": "Speaks almost smoothly, with a few hesitations or misplaced stresses. A listener follows easily.",
    "Natural": "Speaks smoothly, with natural pace, stress and tune. A listener follows with no effort.",
}
# Only a model that was fitted to raters' CEFR levels has these names. The default model claims no link to the CEFR.
_CEFR_DESCRIPTORS = {
    "A1": "Says very short, learned phrases, with many pauses. A patient listener can understand them.",
    "A2": "Manages short stretches of speech, with clear pauses and restarts. A listener may need to hear some again.",
    "B1": "Keeps going and is generally understood, though pauses to plan and to correct are easy to notice.",
    "B2": "Speaks at a fairly even pace with few long pauses, and mostly uses stress and tune to support the meaning.",
    "C1": "Speaks smoothly and almost without effort, and varies stress and tune to make the meaning precise.",
    "C2": "Speaks at length with a natural, effortless flow, and uses stress and tune for fine shades of meaning.",
}
_IELTS_BANDS = tuple(half / 2 for half in range(19))


@dataclass(frozen=True)
class Level:
    level: float
    name: str
    descriptor: str
    starts_at: float
    """The lowest score in it: the cut below it, or the floor of the scale."""


@dataclass(frozen=True)
class Levels:
    """A scale, with words for each of its levels."""

    scale: Scale
    names: tuple[str, ...]
    descriptors: tuple[str, ...]

    @property
    def levels(self) -> list[Level]:
        """Lowest first."""
        starts = (self.scale.low, *self.scale.cuts)
        return [Level(*each) for each in zip(self.scale.levels, self.names, self.descriptors, starts, strict=True)]

    @property
    def ends(self) -> tuple[float, float]:
        return self.scale.low, self.scale.high

    def at(self, score: float) -> Level:
        return self.levels[self.scale.levels.index(self.scale.level(score))]

    def with_cuts_of(self, scale: Scale) -> Levels:
        """The same words, for a score that was issued under other cuts."""
        return replace(self, scale=scale)


def edits_key(scale: Scale) -> str:
    """Edits hold for every model with these ends and levels, so they outlast a refit but not a change of scale."""
    return " ".join((*(f"{number:g}" for number in (scale.low, scale.high, *scale.levels)), *scale.names))


def edited_levels(scale: Scale, edits: dict[str, Any]) -> Levels:
    """`edits` is a platform's `level_edits`."""
    if own := edits.get(edits_key(scale)):
        return Levels(replace(scale, cuts=tuple(own["cuts"])), tuple(own["names"]), tuple(own["descriptors"]))
    return default_levels(scale)


def default_levels(scale: Scale) -> Levels:
    if edits_key(scale) == edits_key(DEFAULT_SCALE):
        return Levels(scale, tuple(_DEFAULT_WORDING), tuple(_DEFAULT_WORDING.values()))
    word = "Band" if scale.levels == _IELTS_BANDS else "Level"
    names = scale.names or tuple(f"{word} {level:g}" for level in scale.levels)
    # On any other scale, a level borrows the default descriptor that lies at the same height.
    borrowed = list(_DEFAULT_WORDING.values())
    heights = (int((index + 0.5) / len(names) * len(borrowed)) for index in range(len(names)))
    descriptors = (_CEFR_DESCRIPTORS.get(name, borrowed[height]) for name, height in zip(names, heights, strict=True))
    return Levels(scale, names, tuple(descriptors))
