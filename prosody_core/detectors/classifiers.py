"""Stress and tone classifiers fitted on a ToBI corpus, which replace the built-in rules (chapter 25 of the paper)."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np

from prosody_core import codec
from prosody_core.analysis.types import Analysis, Tone
from prosody_core.detectors.context import (
    INPUTS,
    NO_TONE,
    TONES,
    describe_history,
    describe_syllables,
    ends_word,
)
from prosody_core.errors import InputError
from prosody_core.trees import Forest

STRESSED, UNSTRESSED = "stressed", "unstressed"
_EVEN_ODDS = 0.5


@dataclass(frozen=True, eq=False)
class Detectors:
    stress: Forest
    tone: Forest
    evaluation: dict[str, Any] = field(default_factory=dict)
    version: int = 1
    """Of the syllables' description."""

    def __post_init__(self) -> None:
        if self.version != 1 or not self.stress.inputs == self.tone.inputs == INPUTS:
            raise ValueError("it was made by another version")
        if set(self.stress.classes) != {STRESSED, UNSTRESSED} or not set(self.tone.classes) <= {NO_TONE, *TONES}:
            raise ValueError("it has unknown labels")

    def to_json(self) -> bytes:
        return codec.to_json(self)

    @classmethod
    def from_json(cls, data: bytes | str) -> Detectors:
        try:
            return codec.from_json(data, cls)
        except (msgspec.MsgspecError, ValueError) as error:
            raise InputError(f"This is not a detectors file from `fit_detectors`: {error}.") from None

    def apply(self, analysis: Analysis) -> Analysis:
        """The same analysis with every syllable's `stressed` and `tone` decided anew."""
        if not analysis.syllables:
            return analysis
        stresses, tones = self.label(describe_syllables(analysis), ends_word(analysis.syllables))
        syllables = (
            replace(syllable, stressed=stressed, tone=None if tone == NO_TONE else cast(Tone, tone))
            for syllable, stressed, tone in zip(analysis.syllables, stresses, tones, strict=True)
        )
        return replace(analysis, syllables=tuple(syllables))

    def label(self, rows: np.ndarray, word_ends: np.ndarray) -> tuple[list[bool], list[str]]:
        """From left to right, as each decision informs the next."""
        stresses: list[bool] = []
        tones: list[str] = []
        for row, is_word_end in zip(rows, word_ends, strict=True):
            inputs = np.concatenate((row, describe_history(stresses, tones)))
            stresses.append(_probabilities(self.stress, inputs)[STRESSED] > _EVEN_ODDS)
            tones.append(self._tone(inputs) if is_word_end else NO_TONE)
        return stresses, tones

    def _tone(self, inputs: np.ndarray) -> str:
        """Whether a phrase ends, then how: so that doubt between two tones does not hide the boundary."""
        chances = _probabilities(self.tone, inputs)
        return (
            NO_TONE if chances.pop(NO_TONE, 0) >= _EVEN_ODDS else max(chances, key=chances.__getitem__, default=NO_TONE)
        )


@cache
def load_detectors(path: Path | str | None) -> Detectors | None:
    """The detectors in a file, read once for each process. None where no file is named."""
    return Detectors.from_json(Path(path).read_bytes()) if path else None


def _probabilities(forest: Forest, inputs: np.ndarray) -> dict[str, float]:
    return dict(zip(forest.classes, forest.probabilities(inputs[np.newaxis])[0].tolist(), strict=True))
