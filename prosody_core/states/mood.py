"""An utterance's mood and question form, from its tune and its words."""

import numpy as np

from prosody_core.analysis.events.endings import Ending
from prosody_core.analysis.events.tones import classify_tone
from prosody_core.analysis.types import Tone
from prosody_core.states import wording
from prosody_core.states.measures import tune
from prosody_core.states.utterances import Utterance

LONG_SENTENCE_WORDS = 8
"""Questions worded as statements are short. On more words than this, a rise alone is taken for uptalk."""
ENDING_SECONDS = 0.4


def find_mood(utterance: Utterance) -> tuple[str, str | None]:
    """The mood, and the form if it is a question."""
    words = utterance.sentence
    texts = wording.clause(words)
    marked = bool(words) and words[-1].punctuation == "?"
    # A rise inside a sentence only says that more is coming.
    rises = len(words) <= LONG_SENTENCE_WORDS and not utterance.unfinished and _final_tone(utterance) == "H-H%"
    hinted = rises or marked

    if not (utterance.is_hum or words):  # speech in another language, or no speech
        return "interrogative" if rises else "other", None
    if utterance.is_hum or texts in ([], ["what"]):
        return ("interrogative", "particle") if hinted else ("other", None)
    if wording.has_tag(words, hinted=hinted):
        return "interrogative", "tag"
    # The asking may start after a comma: "If it rains, what do you do?"
    later = [wording.clause(words[index:]) for index, word in enumerate(words, 1) if marked and word.punctuation]
    if wording.asks_wh(texts, hinted=hinted) or any(wording.asks_wh(one, hinted=False) for one in later):
        form = "wh"
    elif wording.is_inverted(texts, hinted=hinted) or any(wording.is_inverted(one, hinted=False) for one in later):
        form = "yes_no"
    elif wording.is_exclamation(texts):
        return "other", None
    elif hinted:
        form = "declarative"
    else:
        return "imperative" if wording.is_command(texts) else "declarative", None
    return "interrogative", "alternative" if "or" in texts else form


def _final_tone(utterance: Utterance) -> Tone | None:
    syllables = utterance.within(utterance.analysis.syllables)
    if syllables and utterance.words and not utterance.is_hum:
        return syllables[-1].tone
    # With no words to find the last accent by, the last moments stand in for it.
    semitones, ending = tune(utterance.pitch), round(ENDING_SECONDS / utterance.pitch.step)
    if len(semitones) == 0:
        return None
    ending = len(semitones) if utterance.is_hum else ending
    head, tail = np.split(semitones - np.median(semitones), [-ending])
    return classify_tone(Ending(head, tail, decibels=np.zeros(len(tail))))
