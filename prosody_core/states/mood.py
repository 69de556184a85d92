"""An utterance's mood and question form, from its tune and its words."""

import numpy as np

from prosody_core.analysis.types import Contour
from prosody_core.states import wording
from prosody_core.states.measures import tune
from prosody_core.states.utterances import Utterance

RISE_SEMITONES = 3.0
HEIGHT_SEMITONES = 2.0
RISE_SECONDS = 0.6


def find_mood(utterance: Utterance) -> tuple[str, str | None]:
    """The mood, and the form if it is a question."""
    words = [*utterance.lead_in, *utterance.words]
    texts = wording.clause(words)
    # A rise inside a sentence only says that more is coming.
    rises = not utterance.unfinished and ends_high(utterance.pitch)
    hinted = rises or (bool(words) and "?" in words[-1].punctuation)

    if not texts or texts == ["what"]:
        if not hinted:
            return "other", None
        return "interrogative", "particle"
    if wording.has_tag(words, hinted=hinted):
        return "interrogative", "tag"
    if wording.asks_wh(texts, hinted=hinted):
        form = "wh"
    elif wording.is_inverted(texts, hinted=hinted):
        form = "yes_no"
    elif wording.is_command(texts):
        return "imperative", None
    elif wording.is_exclamation(texts):
        return "other", None
    elif rises or (hinted and "or" in texts):  # a choice is offered on a fall
        form = "declarative"
    else:
        return "declarative", None
    return "interrogative", "alternative" if "or" in texts else form


def ends_high(pitch: Contour) -> bool:
    semitones = tune(pitch)
    if len(semitones) < 10:
        return False
    end = np.median(semitones[-8:])
    rise = end - semitones[-round(RISE_SECONDS / pitch.step) :].min()
    return bool(rise >= RISE_SEMITONES and end - np.median(semitones) >= HEIGHT_SEMITONES)
