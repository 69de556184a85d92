"""Whether the words make sentences, or are a list, a random order or inventions. It says nothing of their meaning."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import UNCLEAR, Analysis
from prosody_core.text.dictionary import look_up

WORD_ORDER_FILE = "word-order.json"
NUMBER = "<number>"

_FEWEST_WORDS = 12
_MOST_NUMBERS = 0.7
_MOST_INVENTED = 0.2
_CLEAR_CONFIDENCE = 0.4
"""A word that the dictionary lacks is an invention if it was said this clearly. Otherwise it was probably misheard."""
_LEAST_ORDER, _ORDER_CHANCE = 0.3, 1.7
"""The mean pair must score the first, less the second over the root of the number of pairs."""

_NUMBER_WORDS = """
    zero oh one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
"""
_NUMBERS = frozenset(_NUMBER_WORDS.split())
_ENDINGS = ("ly", "ing", "ed", "'s", "ss", "ous", "s", "er", "tion", "al", "y")


def is_disconnected(analysis: Analysis) -> bool:
    words = [word for word in analysis.words if word.text != UNCLEAR]
    if len(words) < _FEWEST_WORDS:
        return False
    invented = {word.text for word in words if (word.confidence or 0) >= _CLEAR_CONFIDENCE and not look_up(word.text)}
    order = order_scores([word.text for word in analysis.words])
    return bool(
        np.mean([word.text in _NUMBERS for word in words]) > _MOST_NUMBERS
        or len(invented) > _MOST_INVENTED * len(words)
        or (len(order) >= _FEWEST_WORDS and np.mean(order) < _LEAST_ORDER - _ORDER_CHANCE / np.sqrt(len(order)))
    )


def word_class(word: str, common: frozenset[str] | set[str]) -> str:
    """A common word is a class of its own. Any other goes by its ending, which hints at its part of speech."""
    if word in _NUMBERS and word not in ("one", "oh"):
        return NUMBER
    return word if word in common else "-" + next((ending for ending in _ENDINGS if word.endswith(ending)), "")


def order_scores(words: Sequence[str]) -> list[float]:
    """The log of how much likelier each pair of neighbours is in English than by chance. Repeats are skipped."""
    common, table = _word_order()
    pairs = (pair for pair in pairwise(words) if UNCLEAR not in pair and pair[0] != pair[1])
    return [
        (row := table.get(word_class(one, common), {})).get(word_class(other, common), row.get("", 0.0))
        for one, other in pairs
    ]


@cache
def _word_order() -> tuple[frozenset[str], dict[str, dict[str, float]]]:
    """For each class, the score of each that was seen after it. The empty name stands for all the others."""
    table = json.loads((files("prosody_core") / "data" / WORD_ORDER_FILE).read_bytes())
    return frozenset(table), table
