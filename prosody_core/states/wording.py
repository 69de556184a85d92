"""What the words of an English sentence say about its mood."""

from collections.abc import Sequence
from itertools import dropwhile

from prosody_core.analysis.types import UNCLEAR, Word


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


HUMS = _set("hm hmm hmmm mm mmm mhm mhmm mmhm mmhmm mm-hm mm-hmm uh-huh huh eh")
NOISES = HUMS | _set("oh ooh ah aah whoa woo wow uh um") | {UNCLEAR}
"""What the recogniser writes for a hum."""
INTERJECTIONS = HUMS | _set(
    "oh ooh ah whoa wow yes yeah yep no nope okay ok right alright well hello hi bye goodbye thanks sorry pardon uh um"
)
OPENERS = INTERJECTIONS | _set("and but so or then now also just please first next finally")
TAGS = _set("right okay ok huh eh no yes yeah correct")
WH_WORDS = _set("what who whom whose which when where why how")
NEGATIVE_AUXILIARIES = _set(
    "isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't couldn't won't wouldn't shouldn't "
    "mustn't ain't"
)
AUXILIARIES = NEGATIVE_AUXILIARIES | _set(
    "am is are was were do does did have has had can could will would shall should may might must"
)
PERSONS = _set("i you he she we they")
PRONOUNS = PERSONS | _set("it there this that these those anyone anybody someone somebody everyone everybody")
DETERMINERS = _set("a an the my your his her our their any some")
COMMAND_VERBS = _set(
    "add answer ask be begin bring buy call check choose click close come consider continue cross describe do draw "
    "drink drive eat enjoy enter explain fill find finish follow forget get give go have help hold hurry imagine keep "
    "leave let listen look make meet move open pass pay pick place play press pull push put read remember remove "
    "repeat run say send set show shut sit speak stand start stay stop take talk tell think throw try turn use wait "
    "wake walk wash watch write"
)


def clause(words: Sequence[Word]) -> list[str]:
    """The words after openers such as "well" and "so", with "what's" spelled out."""
    texts = list(dropwhile(OPENERS.__contains__, (word.text for word in words)))
    stem, apostrophe, _ = texts[0].partition("'") if texts else ("", "", "")
    return [stem, "is", *texts[1:]] if apostrophe and stem in WH_WORDS else texts


def asks_wh(texts: list[str], *, hinted: bool) -> bool:
    """A wh-word in front, unless it opens a clause ("when I was young") or an exclamation."""
    if texts[:1] and texts[0] in ("in", "at", "to", "for", "from", "with", "on"):
        texts = texts[1:]
    if not texts or texts[0] not in WH_WORDS:
        return False
    for text in texts[1:5]:
        if text in AUXILIARIES or text in ("about", "come"):
            return hinted or texts[0] != "which"  # "which is nice" carries a statement on
        if text.partition("'")[0] in PERSONS | DETERMINERS | {"it"}:
            return hinted and texts[0] in ("who", "what") and text != texts[1]  # "who told you", not "what I like"
    return hinted


def is_inverted(texts: list[str], *, hinted: bool) -> bool:
    """An auxiliary before its subject. "Have a seat" and a learner's "is a big city" need the hint as well."""
    if len(texts) < 2 or texts[0] not in AUXILIARIES:
        return False
    if texts[0] in ("do", "don't", "have", "had"):
        return hinted or texts[1] in PERSONS
    return hinted or texts[1] in PRONOUNS | DETERMINERS - {"a", "an"}


def has_tag(words: Sequence[Word], *, hinted: bool) -> bool:
    """Ends in "..., isn't it", or, given the hint, in "..., right"."""
    if len(words) >= 4 and words[-2].text in AUXILIARIES and words[-1].text in PERSONS | {"it", "there"}:
        negative = words[-2].text in NEGATIVE_AUXILIARIES
        return "," in words[-3].punctuation or (negative and (hinted or words[-1].text in PERSONS))
    return hinted and len(words) >= 3 and words[-1].text in TAGS and "," in words[-2].punctuation


def is_command(texts: list[str]) -> bool:
    """A bare verb in front, unless it is a noun there, as in "work is hard"."""
    if texts[:1] in (["never"], ["always"]):
        texts = texts[1:]
    if texts[:1] in (["don't"], ["let's"]):
        return texts[1:2] != ["know"]
    return bool(texts) and texts[0] in COMMAND_VERBS and AUXILIARIES.isdisjoint(texts[1:2] if texts[0] != "do" else ())


def is_exclamation(texts: list[str]) -> bool:
    return texts[:2] in (["what", "a"], ["what", "an"], ["thank", "you"]) or (texts[:1] == ["how"] and len(texts) == 2)
