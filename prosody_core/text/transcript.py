"""A transcript, recognised or supplied, as the tokens that were spoken."""

import re
import unicodedata
from dataclasses import dataclass, replace

from prosody_core.text.dictionary import Pronunciation, has_vowel, look_up
from prosody_core.text.letter_to_sound import guess, spell, with_s
from prosody_core.text.numbers import write_out_numbers

LONGEST_WORD = 45
"""Letters. Anything longer is not a word that was said, and is dropped."""

_MARKS = "?!….;:,—"  # Of several in a row, the first in this list stands for all.
_LONGEST_ACRONYM = 5
_PLAIN_LETTERS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys("\u00ad\u200b\ufeff", "")
    | dict.fromkeys("\u2010\u2011", "-")
    | dict(zip("øØłŁđĐðÐ\u0131\u3002\u3001", "oOlLdDdDi.,", strict=True))
    | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th"}
    | {fraction: f" {fraction}" for fraction in "½¼¾"}
)
_SYMBOLS = str.maketrans({"%": " percent ", "&": " and ", "+": " plus ", "@": " at ", "=": " equals "})
_ABBREVIATIONS = {
    "mr": "mister", "mrs": "missus", "dr": "doctor", "prof": "professor", "vs": "versus", "etc": "et cetera",
}  # fmt: skip
_ABBREVIATION = re.compile(rf"\b({'|'.join(_ABBREVIATIONS)})\b(?:(?<!etc)\.)?", re.IGNORECASE)
_TAG = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}")
_ASIDE = re.compile(r"\([^()]{1,40}\)|\*[^*]{1,40}\*")
_NOISE = re.compile(
    r"\b(laugh|chuckl|giggl|cough|sigh|sniff|breath|inhal|exhal|clears|clearing|noise|music\b|applau|silence|pause"
    r"|inaudible|unintelligible|indistinct|unclear|crosstalk|static|beep|mumbl|speaking|speaks)",
    re.IGNORECASE,
)
_PIECE = re.compile(
    r"(?P<initials>(?:[A-Za-z]\.){2,}(?![A-Za-z])|[A-Za-z](?:\.[A-Za-z])+\b)"
    r"|(?P<word>[A-Za-z]+(?:['-][A-Za-z]+)*)"
    r"|(?P<mark>\.{2,}|[?!.;:,]|[\u2013—]|-{2,}|(?<=\s)-(?=\s))"
)
_FILLERS: dict[str, tuple[Pronunciation, ...]] = {
    "u+h*m+|a+h+m+": (("AH1", "M"),),
    "u+h+": (("AH1",),),
    "e+r+m+|e+h+m+|e+mm+": (("ER1", "M"), ("AH1", "M"), ("EH1", "M")),
    "e+r+h*": (("ER1",), ("AH1",)),
    "e+h+": (("EH1",), ("EY1",)),
    "a+h+": (("AA1",),),
    "h+m+": (("HH", "AH1", "M"), ("AH1", "M")),
    "mm+|m+h+m+": (("AH1", "M"),),
}
_FILLER = re.compile("|".join(f"({spelling})" for spelling in _FILLERS))
_ASSENTS: dict[str, Pronunciation] = {
    "uh-huh": ("AH0", "HH", "AH1"),
    "mm-hmm": ("AH0", "M", "HH", "AH1", "M"),
    "uh-oh": ("AH1", "OW0"),
}
_PREFIXES = {"co", "de", "e", "ex", "non", "pre", "re", "t", "un", "x", "wi"}


@dataclass(frozen=True)
class Token:
    text: str
    """Lower case, without punctuation but for an apostrophe inside the word."""
    punctuation: str
    """The one mark that follows, out of `? ! … . ; : , —`, or nothing."""
    pronunciations: tuple[Pronunciation, ...]
    """At least one, the likeliest first, each with a vowel."""
    is_filler: bool = False
    known: bool = True
    """False where the pronunciation is a guess."""


def tokenise(text: str) -> list[Token]:
    """What a reader would say aloud. Noise tags and words in other scripts are left out."""
    text = _without_tags(_plain(text))
    capitals_mean_acronym = not text.isupper()
    text = _ABBREVIATION.sub(lambda match: _ABBREVIATIONS[match[1].lower()], text)
    tokens: list[Token] = []
    for piece in _PIECE.finditer(write_out_numbers(text).translate(_SYMBOLS)):
        if piece["word"]:
            words = (word for word in _split_hyphens(piece[0]) if len(word) <= LONGEST_WORD)
            tokens += (_token(word, capitals_mean_acronym) for word in words)
        elif piece["initials"]:
            if len(letters := piece[0].replace(".", "").lower()) <= LONGEST_WORD:
                tokens.append(Token(letters, "", (spell(letters),)))
        elif tokens:
            mark = "…" if piece[0].startswith("..") else piece[0] if piece[0] in _MARKS else "—"
            tokens[-1] = replace(tokens[-1], punctuation=min(mark + tokens[-1].punctuation, key=_MARKS.index))
    return tokens


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def _without_tags(text: str) -> str:
    """Square, angle and curly brackets never hold speech, fillers apart. Round ones may."""
    text = _TAG.sub(lambda tag: f" {tag[0][1:-1]} " if _FILLER.fullmatch(tag[0][1:-1].lower()) else " ", text)
    return _ASIDE.sub(lambda aside: " " if _NOISE.search(aside[0]) and aside[0].count(" ") < 4 else aside[0], text)


def _split_hyphens(word: str) -> list[str]:
    """Two words count as two however they are written, but "e-mail" is one."""
    parts = word.split("-")
    if word.lower() in _ASSENTS or (len(parts) == 2 and parts[0].lower() in _PREFIXES and look_up(word.lower())):
        return [word]
    if len(parts) == 2 and parts[0].lower() in _PREFIXES and look_up("".join(parts).lower()):
        return ["".join(parts)]
    return parts


def _token(written: str, capitals_mean_acronym: bool) -> Token:
    word = written.lower()
    text = word.replace("-", "")
    if word in _ASSENTS:
        return Token(text, "", (_ASSENTS[word],))
    capitals = re.fullmatch(rf"([A-Z]{{2,{_LONGEST_ACRONYM}}})('?s)?", written)
    is_acronym = capitals is not None and capitals_mean_acronym
    if (filler := _FILLER.fullmatch(word)) and not (is_acronym and word == "er"):
        return Token(text, "", list(_FILLERS.values())[(filler.lastindex or 1) - 1], is_filler=True)
    listed = tuple(filter(has_vowel, look_up(word) or look_up(f"'{word}")))
    ways = listed or (guess(text),)
    if not listed and not capitals and len(text) <= _LONGEST_ACRONYM and not re.search("[aeiouy]", text):
        ways = (*ways, spell(text))  # A broken-off word, or an acronym in lower case.
    if capitals and (is_acronym or not listed):
        spelled = with_s(spell(capitals[1].lower())) if capitals[2] else spell(word)
        # Capitals may be emphasis, or an acronym said as a word: the aligner hears which.
        vowels = len(re.findall("[aeiou]", word))
        ways = (*ways, spelled) if listed or vowels > 1 else (spelled, *ways) if vowels else (spelled,)
    return Token(text, "", tuple(dict.fromkeys(ways)), known=bool(listed))
