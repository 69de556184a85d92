"""The phone head's classes: silence, then the beginning, middle and end of each ARPAbet phone."""

VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
PHONES = VOWELS + CONSONANTS
PARTS = 3
SILENCE = 0
CLASSES = 1 + PARTS * len(PHONES)

_INDEX = {phone: index for index, phone in enumerate(PHONES)}


def is_vowel(symbol: str) -> bool:
    """A vowel's symbol ends in its stress digit."""
    return symbol[-1].isdigit()


def phone_index(symbol: str) -> int:
    """Its place in `PHONES`, whatever its stress digit."""
    return _INDEX[symbol.rstrip("012")]


def classes_of(symbol: str) -> range:
    first = 1 + PARTS * phone_index(symbol)
    return range(first, first + PARTS)
