"""The rules for syllables, pauses and repeats."""

import pytest

from prosody_core.analysis.events.pauses import find_disfluencies, find_pauses
from prosody_core.analysis.events.syllables import find_syllables
from prosody_core.analysis.types import Phone
from prosody_core.analysis.words.spoken import Spoken


def spoken(script):
    """Each word takes 0.3 s, and a number is a silence of that length."""
    items, start = [], 0.0
    for piece in script.split():
        if piece[0].isdigit():
            start += float(piece)
        else:
            text = piece.rstrip(".,?")
            items.append(Spoken(start, start := start + 0.3, text, piece[len(text) :], (), is_filler=text == "um"))
    return items


@pytest.mark.parametrize(
    ("word", "sizes"),
    [
        ("EH1 K S T R AH0", [2, 4]),
        ("S IH1 NG ER0", [3, 1]),
        ("B AH0 N AE1 N AH0", [2, 2, 2]),
        ("AE1 T L AH0 S", [2, 3]),
    ],
)
def test_consonants_open_a_syllable_where_english_allows(word, sizes):
    phones = [Phone(index, index + 1, symbol, word=0) for index, symbol in enumerate(word.split())]
    assert [syllable.duration for syllable in find_syllables(phones)] == sizes


@pytest.mark.parametrize(
    ("script", "within"),
    [
        ("went home. 0.8 then", [False]),
        ("went home 0.8 because", [False]),
        ("went to the, 0.8 shop", [True]),
        ("big 0.4 um 0.4 house", [True, True]),
        ("big 0.15 house", []),
    ],
)
def test_pauses_inside_and_between_phrases(script, within):
    assert [pause.within_phrase for pause in find_pauses(spoken(script))] == within


@pytest.mark.parametrize(
    ("script", "kinds"),
    [
        ("i i i went", ["repeat", "repeat"]),
        ("to the um to the shop", ["repeat", "filled_pause"]),
        ("very very good", []),
        ("[unclear] [unclear]", []),
    ],
)
def test_repeats(script, kinds):
    assert [event.kind for event in find_disfluencies(spoken(script))] == kinds
