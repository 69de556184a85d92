"""Viterbi alignment of words to the phone head's scores.

No transcript is fully trusted. Any word may be skipped or said again, and the gap between two words
may hold silence or speech that the transcript lacks, so alignment cannot fail.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from prosody_core.speech.phones import CLASSES, SILENCE, classes_of
from prosody_core.text.transcript import Token

# Costs are in natural log units, against the best class of each step.
_WORST_STEP = 7.0
_UNTRANSCRIBED_STEP = 3.2
_GAP = 2.0
_UNTRANSCRIBED_FILLER_STEP = 2.0
_SKIP = 30.0
_SKIP_RUN = 22.0
_REPEAT = 40.0
_UNFINISHED = 30.0
_LONGEST_REPEAT = 3
_MOST_PRONUNCIATIONS = 3
_SHORTEST_FILLER_STEPS = 12
# More words than could fit are not looked at, which bounds the table's size.
_SHORTEST_WORD_STEPS, _SPARE_TOKENS = 10, 10
_GAP_CLASS, _FILLER_CLASS = CLASSES, CLASSES + 1


@dataclass(frozen=True)
class AlignedPhone:
    symbol: str
    start: int
    end: int
    """Rows of the scores; `end` is one past the last."""


@dataclass(frozen=True)
class AlignedWord:
    place: int
    """Its index among the tokens."""
    phones: tuple[AlignedPhone, ...]


class _Network:
    """States in a row. Each follows itself and the one before, except entries, which list their sources."""

    def __init__(self, tokens: Sequence[Token], *, may_skip: bool) -> None:
        self.gaps = list(range(len(tokens) + 1))
        self.classes = [_GAP_CLASS] * len(self.gaps)
        self.labels: list[tuple[int, int, str] | None] = [None] * len(self.gaps)
        self.sources: dict[int, list[tuple[int, float]]] = {0: [(0, 0.0)]}
        self.openings, self.last_ends = [0], [0]
        for index, token in enumerate(tokens):
            arrivals = [(index, 0.0), *((end, 0.0) for end in self.last_ends)]
            if not may_skip:
                arrivals += [(gap, -_REPEAT) for gap in self.gaps[index + 1 : index + 1 + _LONGEST_REPEAT]]
            self.last_ends = []
            for pronunciation in [("AH1",)] if token.is_filler else token.pronunciations[:_MOST_PRONUNCIATIONS]:
                self.sources[len(self.classes)] = arrivals
                self.openings += [len(self.classes)] * (index == 0)
                for place, symbol in enumerate(pronunciation):
                    classes = [_FILLER_CLASS] * _SHORTEST_FILLER_STEPS if token.is_filler else classes_of(symbol)
                    self.classes += classes
                    self.labels += [(index, place, symbol)] * len(classes)
                self.last_ends.append(len(self.classes) - 1)
            self.sources[index + 1] = [(index, -_SKIP), *((end, -_GAP) for end in self.last_ends)]
            if may_skip:
                self.sources[index + 1] += [(gap, -_SKIP_RUN) for gap in self.gaps[: index + 1]]

    def best_path(self, emissions: np.ndarray) -> list[int]:
        entries = np.array(list(self.sources))
        width = max(map(len, self.sources.values()))
        padded = np.array([arcs + [(0, -np.inf)] * (width - len(arcs)) for arcs in self.sources.values()]).T
        origins, costs = np.ascontiguousarray(padded[0], np.intp), np.ascontiguousarray(padded[1], np.float32)

        totals = emissions.take(self.classes, axis=1)
        arriving = np.full(len(self.classes), -np.inf, np.float32)
        arriving[self.openings] = 0
        totals[0] += arriving
        for before, now in pairwise(totals):
            arriving[1:] = before[:-1]
            arriving[entries] = np.maximum.reduce(before.take(origins) + costs)
            now += np.maximum(arriving, before, out=arriving)

        # A recogniser that looped leaves many words over: stopping early has one price.
        endings = [(gap, -_UNFINISHED) for gap in self.gaps] + [(end, 0.0) for end in (self.gaps[-1], *self.last_ends)]
        path = [max(endings, key=lambda arc: totals[-1, arc[0]] + arc[1])[0]]
        for before in totals[-2::-1]:
            state, best = path[-1], before[path[-1]]
            for origin, cost in self.sources.get(state) or ((state - 1, 0.0),):
                if before[origin] + cost > best:
                    state, best = origin, before[origin] + cost
            path.append(state)
        return path[::-1]


def align(
    tokens: Sequence[Token], scores: np.ndarray, hesitation: np.ndarray, *, may_skip: bool = False
) -> list[AlignedWord]:
    """The words that the sound bears out, in the order said.

    `scores` is log likelihoods, (steps, `CLASSES`); `hesitation` is each step's log probability of being a filler.
    With `may_skip`, any run of words can be left out at the price of one, and none can be said again.
    """
    if not tokens or len(scores) < 2:
        return []
    relative = np.maximum(scores - scores.max(axis=1, keepdims=True), -_WORST_STEP)
    gap = np.maximum(relative[:, SILENCE], hesitation - _UNTRANSCRIBED_FILLER_STEP).clip(min=-_UNTRANSCRIBED_STEP)
    emissions = np.column_stack([relative, gap, hesitation]).astype(np.float32)
    network = _Network(
        tokens if may_skip else tokens[: _SPARE_TOKENS + len(scores) // _SHORTEST_WORD_STEPS], may_skip=may_skip
    )
    words: list[tuple[int, list[AlignedPhone]]] = []
    start = 0
    for label, states in groupby(network.best_path(emissions), network.labels.__getitem__):
        end = start + len(list(states))
        if label is not None:
            index, phone_number, symbol = label
            if phone_number == 0:
                words.append((index, []))
            words[-1][1].append(AlignedPhone(symbol, start, end))
        start = end
    return [AlignedWord(index, tuple(phones)) for index, phones in words]
