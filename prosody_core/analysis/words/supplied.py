"""Sharing a caller's transcript among the windows, with the recogniser's words as landmarks."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import numpy as np

from prosody_core.text.transcript import Token


def share_out(supplied: Sequence[Token], recognised: Sequence[Sequence[Token]]) -> list[list[Token]]:
    """The supplied tokens of each window. Unpunctuated text borrows the recogniser's marks."""
    heard = [token for window in recognised for token in window]
    matcher = SequenceMatcher(None, [token.text for token in heard], [token.text for token in supplied])
    pairs = [(block.a + step, block.b + step) for block in matcher.get_matching_blocks() for step in range(block.size)]
    tokens = list(supplied)
    if not any(token.punctuation for token in supplied[:-1]):
        for heard_index, index in pairs:
            tokens[index] = replace(
                tokens[index], punctuation=tokens[index].punctuation or heard[heard_index].punctuation
            )
    landmarks = np.array([(-1, -1), *pairs, (len(heard), len(tokens))])
    cuts = np.interp(list(accumulate(map(len, recognised)))[:-1], landmarks[:, 0], landmarks[:, 1])
    return [tokens[start:end] for start, end in pairwise([0, *cuts.round().astype(int), len(tokens)])]


def agreement(supplied: Sequence[Token], recognised: Sequence[Token]) -> tuple[float, float]:
    """How alike the two are, from 0 to 1: in words, and in the phones of the words."""
    matcher = SequenceMatcher(None, [token.text for token in supplied], [token.text for token in recognised])
    shared = total = 0.0
    for _, start, end, heard_start, heard_end in matcher.get_opcodes():
        one, other = _phones(supplied[start:end]), _phones(recognised[heard_start:heard_end])
        shared += (len(one) + len(other)) * (
            1 if one == other else SequenceMatcher(None, one[:199], other[:199]).ratio()
        )
        total += len(one) + len(other)
    return matcher.ratio(), shared / max(total, 1)


def _phones(tokens: Sequence[Token]) -> list[str]:
    return [symbol.rstrip("012") for token in tokens for symbol in token.pronunciations[0]]
