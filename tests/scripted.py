"""Analyses written out by hand, syllable by syllable."""

from dataclasses import dataclass, replace

import numpy as np

from prosody_core.analysis.types import (
    Analysis,
    Contour,
    Disfluency,
    Pause,
    Phone,
    Syllable,
    Word,
)


@dataclass
class Say:
    """One syllable, which ends with its vowel. With no text, it continues the word before."""

    text: str = "cat"
    seconds: float = 0.2
    vowel: float = 0.1
    lexical_stress: int = 1
    semitones: float | tuple[float, ...] = 0
    """Above 100 Hz; several values share the vowel equally."""
    decibels: float = 60
    stressed: bool = False
    tone: str | None = None
    abandoned: bool = False


@dataclass
class Wait:
    seconds: float
    within_phrase: bool = False


@dataclass
class Um:
    seconds: float = 0.3


def with_text(analysis):
    """As if the caller had supplied its words."""
    return replace(analysis, words=tuple(replace(word, in_text=True) for word in analysis.words))


def script(*steps, margin=1.0):
    """`margin` is the quiet before and after."""
    duration = sum(step.seconds for step in steps) + 2 * margin
    pitch, intensity = Contour(np.full(round(duration * 100), np.nan)), Contour(np.full(round(duration * 100), 30.0))
    words, syllables, pauses, disfluencies = [], [], [], []
    start = margin
    for step in steps:
        end = round(start + step.seconds, 6)
        if isinstance(step, Wait):
            pauses.append(Pause(start, end, step.within_phrase))
        elif isinstance(step, Um):
            disfluencies.append(Disfluency(start, end, "filled_pause"))
            pitch.between(start, end)[:] = 400
        else:
            text = step.text.rstrip(".,?")
            if text:
                words.append(Word(start, end, text, step.text[len(text) :]))
            else:
                words[-1] = Word(words[-1].start, end, words[-1].text, step.text)
            vowel = Phone(end - step.vowel, end, f"AH{step.lexical_stress}", len(words) - 1)
            syllables.append(Syllable(start, end, vowel, step.stressed, tone=step.tone))
            frames, levels = pitch.between(vowel.start, end), np.atleast_1d(step.semitones)
            frames[:] = 100 * 2 ** (levels[np.arange(len(frames)) * len(levels) // len(frames)] / 12)
            intensity.between(vowel.start, end)[:] = step.decibels
            if step.abandoned:
                disfluencies.append(Disfluency(start, end, "repeat"))
        start = end
    phones = tuple(syllable.nucleus for syllable in syllables)
    return Analysis(
        duration, pitch, intensity, tuple(words), phones, tuple(syllables), tuple(pauses), tuple(disfluencies)
    )
