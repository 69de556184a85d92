"""An utterance's mood and question form, from its tune and its words."""

import numpy as np

from prosody_core.states import wording
from prosody_core.states.measures import tune
from prosody_core.states.utterances import Utterance

RISE_SECONDS = 0.4
RISE_SEMITONES = 3.0
HEIGHT_SEMITONES = 1.5
"""How far above the utterance's median a question ends."""
LONG_SENTENCE_WORDS = 8
"""Questions worded as statements are short. On more words than this, a rise alone is taken for uptalk."""
CREAK_SECONDS = 0.1


def find_mood(utterance: Utterance) -> tuple[str, str | None]:
    """The mood, and the form if it is a question."""
    words = utterance.sentence
    texts = wording.clause(words)
    marked = bool(words) and words[-1].punctuation == "?"
    height = HEIGHT_SEMITONES if len(words) <= LONG_SENTENCE_WORDS else np.inf
    # A rise inside a sentence only says that more is coming.
    rises = not utterance.unfinished and _ends_rising(utterance, -np.inf if marked else height)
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
    elif rises or (marked and "or" in texts):  # a choice is offered on a fall
        form = "declarative"
    else:
        return "imperative" if wording.is_command(texts) else "declarative", None
    return "interrogative", "alternative" if "or" in texts else form


def _ends_rising(utterance: Utterance, height: float) -> bool:
    pitch, semitones = utterance.pitch, tune(utterance.pitch)
    if len(semitones) == 0:
        return False
    # Where the last vowel dies away in creak, the pitch that was tracked is the peak before the fall.
    last_voiced = utterance.start + pitch.times[np.isfinite(pitch.values)][-1]
    syllables = utterance.within(utterance.analysis.syllables)
    if syllables and syllables[-1].nucleus.end - last_voiced > CREAK_SECONDS:
        return False
    end = np.median(semitones[-3:])
    ending = semitones[-round(RISE_SECONDS / pitch.step) :]
    rise, fall_after = end - ending.min(), ending[ending.argmin() :].max() - end
    return bool(rise >= RISE_SEMITONES > fall_after and end - np.median(semitones) >= height)
