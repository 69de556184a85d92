"""Guesses at words that the dictionary lacks: close enough to align, with about the right number of syllables."""

import re
from functools import cache

from prosody_core.text.dictionary import Pronunciation, has_vowel, look_up

_CONSONANT = "[^aeiouy]"
_SILENT_E_AHEAD = f"(?={_CONSONANT}(?:e[sd]?|ely|ing)$)"
# The first pattern that matches at a position wins. Vowels are marked stressed here and reduced afterwards.
_RULES = (
    ("[st]ion", "SH AH0 N"), ("[ct]ia(?=[ln])", "SH AH0"), ("[ct]ious", "SH AH0 S"), ("ture", "CH ER0"),
    ("ous$", "AH0 S"), ("ism$", "IH0 Z AH0 M"), ("ing$", "IH0 NG"), ("eigh", "EY1"), ("igh", "AY1"), ("[ao]ugh", "AO1"),
    (f"(?<={_CONSONANT})(?<!l)le(?=[sd]?$)", "AH0 L"), ("(?<=[td])ed$", "IH0 D"), ("(?<=[scxzg])es$", "IH0 Z"),
    ("(?<=[cs]h)es$", "IH0 Z"), (f"(?<=..{_CONSONANT})e(?=(?:[sd]|ly)?$)", ""),
    ("t?ch", "CH"), ("sch", "SH"), ("^x(?:i(?=[aou]))?", "SH"), ("sh", "SH"), ("th", "TH"), ("ph", "F"),
    ("wh", "W"), ("zh", "JH"), ("gh", "G"),
    ("^kn", "N"), ("c?k+h?", "K"), ("^wr", "R"), ("ng", "NG"), ("que$", "K"), ("qu", "K W"), ("gu(?=a)", "G W"),
    ("gue$|gu(?=[ei])|gg", "G"), ("dg", "JH"), ("x", "K S"),
    ("s?c(?=[eiy])", "S"), ("g(?=[eiy])", "JH"), ("[cq]+", "K"), ("(?<=[bdeglmnrvwy])s$", "Z"),
    ("ee|ea|ie(?=[sd]?$)|ey$", "IY1"), ("oo|ew|ue|ui", "UW1"), ("ai|ay|ei|ey", "EY1"), ("oa|oe|ow$|eau", "OW1"),
    ("ou|ow|ao", "AW1"), ("oi|oy", "OY1"), ("au|aw", "AO1"), ("ie", "IY1"), ("aa", "AA1"),
    ("[eiu]r(?![aeiour])", "ER1"), ("a(?=r)", "AA1"), ("o(?=r)", "AO1"),
    (f"a{_SILENT_E_AHEAD}", "EY1"), (f"e{_SILENT_E_AHEAD}", "IY1"), (f"[iy]{_SILENT_E_AHEAD}", "AY1"),
    (f"o{_SILENT_E_AHEAD}|o$", "OW1"), (f"u(?={_CONSONANT}[aeiou]|$)", "UW1"), ("y(?=[aeiou])", "Y"),
    ("[iye]$|i(?=[aou])", "IY1"), ("ah?$", "AA1"), ("a", "AE1"), ("e", "EH1"), ("[iy]", "IH1"), ("o", "AA1"),
    ("u", "AH1"), ("h(?=[aeiouy])", "HH"), ("h", ""), ("j", "JH"),
    *((f"{letter}+", letter.upper()) for letter in "bdflmnprstvwz"),
)  # fmt: skip
_SUFFIXES = {"ing": "IH0 NG", "ly": "L IY0", "ness": "N AH0 S", "er": "ER0", "ish": "IH0 SH", "ful": "F AH0 L"}
_SIBILANTS = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH", "S", "SH", "CH"}
_REDUCIBLE = {"AE1", "EH1", "AA1", "AH1"}
_SHORTEST_STEM = 4


def guess(word: str) -> Pronunciation:
    """From listed words that it is made of if possible, else from its letters. Always has a vowel."""
    phones = _inflected(word) or _compound(word) or _by_rule(word.replace("'", ""))
    return phones if has_vowel(phones) else (*phones, "AH0")


def spell(letters: str) -> Pronunciation:
    """Letter by letter, as in "BBC"."""
    return tuple(phone for letter in letters if letter.isalpha() for phone in look_up(f"{letter}.")[0])


def with_s(stem: Pronunciation) -> Pronunciation:
    """The plural or possessive."""
    if stem[-1] in _SIBILANTS:
        return (*stem, "IH0", "Z")
    return (*stem, "S" if stem[-1] in _VOICELESS else "Z")


def _with_ed(stem: Pronunciation) -> Pronunciation:
    if stem[-1] in ("T", "D"):
        return (*stem, "IH0", "D")
    return (*stem, "T" if stem[-1] in _VOICELESS else "D")


def _listed(*spellings: str) -> Pronunciation:
    return next((ways[0] for word in spellings if len(word) >= _SHORTEST_STEM and (ways := look_up(word))), ())


def _inflected(word: str) -> Pronunciation:
    if american := _listed(re.sub(r"(?<=[iy])s(?=e|ing|ation)", "z", word), word.replace("our", "or")):
        return american
    if word.endswith("s") and (stem := _listed(word[:-1].rstrip("'"))):
        return with_s(stem)
    if word.endswith("ed") and (stem := _listed(word[:-1], word[:-2])):
        return _with_ed(stem)
    for suffix, sound in _SUFFIXES.items():
        if word.endswith(suffix) and (stem := _listed(word[: -len(suffix)])):
            return (*stem, *sound.split())
    return ()


def _compound(word: str) -> Pronunciation:
    for cut in range(len(word) - _SHORTEST_STEM, _SHORTEST_STEM - 1, -1):
        if (first := _listed(word[:cut])) and (second := _listed(word[cut:])):
            return (*first, *(phone.replace("1", "2") for phone in second))
    return ()


@cache
def _rule_pattern() -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern, _ in _RULES))


def _by_rule(word: str) -> Pronunciation:
    sounds = (_RULES[(match.lastindex or 1) - 1][1] for match in _rule_pattern().finditer(word))
    phones = " ".join(sounds).split()
    full_vowels = [index for index, phone in enumerate(phones) if phone.endswith("1")]
    # Most such words are names, and those mostly stress the last syllable but one.
    for index in set(full_vowels) - set(full_vowels[-2:][:1]):
        phones[index] = "AH0" if phones[index] in _REDUCIBLE else phones[index].replace("1", "0")
    return tuple(phones)
