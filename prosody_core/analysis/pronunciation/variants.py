"""Other right ways to say a word: the dictionary's variants, and standard British forms."""

import re
from functools import lru_cache

from prosody_core.speech.phones import is_vowel
from prosody_core.text.dictionary import Pronunciation, look_up

_BATH_WORDS = re.compile(
    r"aft|aff\b|alf|alves|augh|ath(?![el]|ema)|rather|as[kpt](?!ic|ron)|(?:cl|gl|gr|br|p)ass(?!ic|ion|ive|[ae]n?g)"
    r"|(?:ch|d|gl|fr|adv|enh|tr)anc|answer|(?:pl|gr|ch|sl|adv)ant|aunt|[ah]n't|(?:de|com)mand|(?:ex|s)ampl|ranch"
    r"|graph(?!i)|banana|disaster"
)
_LOT_SPELLING = re.compile("o|wh?a|qua")
_YOD_SPELLING = re.compile("(?:[tdnsl]|th)(?:u|ew|eu)")
_BEFORE_YOD = {"T": ("CH",), "D": ("JH",), "N": (), "S": (), "L": (), "TH": ()}
"""The consonants that British speech follows with a Y, as in "tune", and what each may merge into."""
_BRITISH_SOUNDS = {
    "ag[ae]inst?": ("EH", "EY"), "been": ("IH", "IY"), "clerks?": ("ER", "AA"), "leisure": ("IY", "EH"),
    "tomato(es)?|vases?": ("EY", "AA"), "vitamins?|privacy|dynasty": ("AY", "IH"), "zebras?|levers?": ("IY", "EH"),
    "progress|process(es)?": ("AA", "OW"), "yogh?urts?": ("OW", "AO"), "schedul.*": ("K", "SH"), "ate": ("EY", "EH"),
    "(mob|frag|fert|host|miss|fut|ster|ag|versat)iles?": ("AH", "AY"), ".+i[sz]ations?": ("AH", "AY"),
    "what|was|of|from|wasn't|(any|every|no|some)body": ("AH", "AO"), "pasta": ("AA", "AE"), "poor|sure": ("UH", "AO"),
}  # fmt: skip
_BRITISH_STRESS = {
    "adults?|ballets?|brochures?|buffets?|cafes?|chauffeurs?|debris|garages?|massages?|salons?|vaccines?|details?": 0,
    "laborator(y|ies)|advertisements?|address(es)?|weekends?|research|controversy|inquir(y|ies)|moustache": 1,
    "(don|loc|migr|rot|transl|vibr|dict|frustr|narr)at(es?|ed|ing)|princess": 1,
    "cigarettes?|magazines?|aluminium|margarine": 2,
}
"""The syllable, counted from 0, that British speech stresses."""


@lru_cache(maxsize=4096)
def accepted_phones(word: str, symbols: Pronunciation) -> tuple[frozenset[str], ...]:
    """For each of the aligned `symbols`, the phones that are right in its place, without stress digits."""
    accepted = [{symbol.rstrip("012"), *_british(word, symbols, place)} for place, symbol in enumerate(symbols)]
    for variant in look_up(word):
        if list(map(is_vowel, variant)) == list(map(is_vowel, symbols)):
            for own, symbol in zip(accepted, variant, strict=True):
                own.add(symbol.rstrip("012"))
    return tuple(map(frozenset, accepted))


@lru_cache(maxsize=4096)
def accepted_stresses(word: str, syllables: int) -> frozenset[int]:
    """The syllables, counted from 0, that may take the main stress. Empty if the dictionary cannot say."""
    patterns = ([symbol[-1] for symbol in variant if is_vowel(symbol)] for variant in look_up(word))
    listed = {place for each in patterns if len(each) == syllables for place in range(syllables) if each[place] == "1"}
    british = {place for words, place in _BRITISH_STRESS.items() if listed and re.fullmatch(words, word)}
    return frozenset(listed | british)


def is_silent_in_british(symbols: Pronunciation, place: int) -> bool:
    """An R with no vowel after it, as in "car" and "farm"."""
    return symbols[place] == "R" and place > 0 and not any(map(is_vowel, symbols[place + 1 : place + 2]))


def _british(word: str, symbols: Pronunciation, place: int) -> list[str]:
    before, phone, after = (symbol.rstrip("012") for symbol in ("", *symbols, "")[place : place + 3])
    phones = [new for words, (old, new) in _BRITISH_SOUNDS.items() if phone == old and re.fullmatch(words, word)]
    if is_silent_in_british(symbols, place):
        phones += [before, "AH"]
    elif phone == "ER":
        phones += ["AH"]
    elif phone == "AE" and _BATH_WORDS.search(word):
        phones += ["AA"]
    elif phone == "AA" and _LOT_SPELLING.search(word) and (after != "R" or "orr" in word):
        phones += ["AO"]
    elif phone == "EH" and (after == "R" and word.endswith(("ary", "aries", "ery")) and symbols[place][-1] == "2"):
        phones += ["AH", "R"]
    elif _YOD_SPELLING.search(word):
        phones += ["Y"] if phone == "UW" and before in _BEFORE_YOD else []
        phones += _BEFORE_YOD.get(phone, ()) if after == "UW" else ()
    return phones
