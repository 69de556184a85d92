"""Cuts an analysis into utterances at its pauses."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prosody_core.analysis.screening.notices import NOT_ENGLISH
from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SENTENCE_ENDS, UNCLEAR, Analysis, Contour, Span, Word
from prosody_core.states.wording import NOISES

QUIETEST_VOICE_DB = 25
"""Voicing this far under the loud parts is background, unless a word lies there."""
SHORTEST_VOICE_SECONDS = 0.08
LONGEST_HUM_SECONDS = 2.0
MOST_HUM_SYLLABLES = 2
LOUD_PERCENTILE = 95
INVENTED_CONFIDENCE = 0.15
"""A word that the recogniser is less sure of than this is its guess at a sound that is no word."""


@dataclass(frozen=True)
class Utterance(Span):
    analysis: Analysis

    def within[S: Span](self, spans: Sequence[S]) -> Sequence[S]:
        """Those of the time-ordered `spans` whose middle lies in this utterance."""
        return spans[_position(spans, self.start) : _position(spans, self.end)]

    @property
    def words(self) -> Sequence[Word]:
        """None in another language, where the recogniser's English is invention."""
        return () if self.analysis.refusal == NOT_ENGLISH else self.within(self.analysis.words)

    @property
    def text(self) -> str:
        return " ".join(word.text + word.punctuation for word in self.words)

    @property
    def is_hum(self) -> bool:
        """Whether it is only a brief sound such as "hm", however many words the recogniser made of it."""
        hummed = any(word.text in NOISES - {UNCLEAR} for word in self.words)
        simple = hummed or len(self.within(self.analysis.syllables)) <= MOST_HUM_SYLLABLES
        wordless = all(word.text in NOISES or _is_invented(word) for word in self.words)
        return self.duration <= LONGEST_HUM_SECONDS and simple and wordless

    @cached_property
    def pitch(self) -> Contour:
        """Its times count from the utterance's start."""
        return Contour(self.analysis.pitch.between(self.start, self.end), self.analysis.pitch.step)

    @cached_property
    def _punctuated(self) -> bool:
        return any(word.punctuation for word in self.analysis.words)

    @property
    def sentence(self) -> Sequence[Word]:
        """The sentence that it ends in, so far. That may have begun before a hesitation, in another utterance."""
        if not (self.words and self._punctuated):
            return self.words
        words, last = self.analysis.words, _position(self.analysis.words, self.end) - 1
        first = last
        while first > 0 and not _ends_sentence(words[first - 1]):
            first -= 1
        return words[first : last + 1]

    @property
    def unfinished(self) -> bool:
        """Whether the transcript carries the sentence on after this utterance."""
        words = self.words
        if not words or words[-1] is self.analysis.words[-1]:
            return False
        return self._punctuated and not _ends_sentence(words[-1])


def split_utterances(analysis: Analysis) -> list[Utterance]:
    """Cuts at every long pause, and at a shorter one after a sentence. Voicing counts even without words."""
    step = analysis.pitch.step
    sounding = np.zeros(len(analysis.pitch.values), bool)
    for first, last in _voiced_stretches(analysis):
        sounding[first:last] = True
    for spans, state in (((*analysis.words, *analysis.disfluencies), True), (analysis.pauses, False)):
        for span in spans:
            sounding[round(span.start / step) : round(span.end / step)] = state

    utterances: list[Utterance] = []
    for first, last in find_runs(sounding):
        start, end = first * step, last * step
        if utterances and not _separates(analysis, utterances[-1], start):
            start = utterances.pop().start
        utterances.append(Utterance(start, end, analysis))
    return utterances


def _voiced_stretches(analysis: Analysis) -> list[tuple[int, int]]:
    voiced, decibels = np.isfinite(analysis.pitch.values), np.nan_to_num(analysis.intensity.values, nan=-100)
    if not voiced.any():
        return []
    floor = np.percentile(decibels[voiced], LOUD_PERCENTILE) - QUIETEST_VOICE_DB
    shortest = round(SHORTEST_VOICE_SECONDS / analysis.pitch.step)
    return [(first, last) for first, last in find_runs(voiced) if (decibels[first:last] > floor).sum() >= shortest]


def _separates(analysis: Analysis, before: Utterance, resumed: float) -> bool:
    if round(resumed - before.end, 6) > LONG_PAUSE_SECONDS:
        return True
    paused = bool(Utterance(before.end, resumed, analysis).within(analysis.pauses))
    return paused and bool(before.words) and _ends_sentence(before.words[-1])


def _is_invented(word: Word) -> bool:
    return word.confidence is not None and word.confidence < INVENTED_CONFIDENCE


def _ends_sentence(word: Word) -> bool:
    return word.punctuation in SENTENCE_ENDS


def _position(spans: Sequence[Span], time: float) -> int:
    return bisect_left(spans, time, key=lambda span: (span.start + span.end) / 2)
