"""Texts changed so that a true reading differs from them in known places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prosody_core.text.transcript import Token


@dataclass(frozen=True)
class ChangedText:
    tokens: tuple[Token, ...]
    omitted: frozenset[int]
    substituted: frozenset[int]
    """The places of the words that the reader did not say."""


def change_text(
    text: Sequence[Token], vocabulary: Sequence[Token], rng: np.random.Generator, *, share: float
) -> ChangedText:
    """About `share` of the words are replaced by, or follow, words drawn from `vocabulary` that sound different."""
    tokens: list[Token] = []
    omitted: set[int] = set()
    substituted: set[int] = set()
    for place, token in enumerate(text):
        if rng.random() >= share:
            tokens.append(token)
            continue
        taken = {sounds for near in text[max(place - 2, 0) : place + 3] for sounds in near.pronunciations}
        while taken.intersection((other := vocabulary[int(rng.integers(len(vocabulary)))]).pronunciations):
            pass
        is_omitted = rng.random() < 0.5
        (omitted if is_omitted else substituted).add(len(tokens))
        tokens += [other, token] if is_omitted else [other]
    return ChangedText(tuple(tokens), frozenset(omitted), frozenset(substituted))
