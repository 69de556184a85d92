"""Grouping a word's phones into syllables."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from prosody_core.analysis.types import Phone, Syllable

_CLUSTERS = (
    "P R, B R, T R, D R, K R, G R, F R, TH R, SH R, P L, B L, K L, G L, F L, S L, T W, K W, S W, "
    "P Y, B Y, K Y, F Y, M Y, V Y, S P, S T, S K, S M, S N, S P R, S T R, S K R, S P L, S K W"
)
_ONSETS = frozenset(tuple(cluster.split()) for cluster in _CLUSTERS.split(","))


def find_syllables(phones: Sequence[Phone]) -> list[Syllable]:
    """One for each vowel. None spans a silence, and consonants open a syllable wherever English lets them."""
    syllables = []
    for stretch in _unbroken_stretches(phones):
        vowels = [index for index, phone in enumerate(stretch) if phone.is_vowel]
        starts = [_onset(stretch, before, vowel) for before, vowel in pairwise(vowels)]
        for vowel, (start, end) in zip(vowels, pairwise([0, *starts, len(stretch)]), strict=False):
            syllables.append(Syllable(stretch[start].start, stretch[end - 1].end, stretch[vowel]))
    return syllables


def _unbroken_stretches(phones: Sequence[Phone]) -> Iterator[Sequence[Phone]]:
    for _, group in groupby(phones, lambda phone: phone.word):
        word = list(group)
        breaks = [index for index in range(1, len(word)) if word[index].start - word[index - 1].end > 0.1]
        yield from (word[start:end] for start, end in pairwise([0, *breaks, len(word)]))


def _onset(phones: Sequence[Phone], previous_vowel: int, vowel: int) -> int:
    for start in range(previous_vowel + 1, vowel):
        cluster = tuple(phone.symbol for phone in phones[start:vowel])
        if cluster in _ONSETS or (len(cluster) == 1 and cluster != ("NG",)):
            return start
    return vowel
