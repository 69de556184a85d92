"""How sure the recogniser and the aligner were. Clear, native-like speech makes them surer."""

from collections.abc import Sequence

import numpy as np

from prosody_core.analysis.listening import Heard
from prosody_core.analysis.timeline import Spoken
from prosody_core.analysis.types import UNCLEAR
from prosody_core.speech.phone_head import phone_probabilities
from prosody_core.speech.phones import SILENCE


def weigh_evidence(heard: Heard, spoken: Sequence[Spoken]) -> dict[str, float]:
    """Averages only, so that none grows with the length of the response. Empty if there are no words."""
    spoken = [item for item in spoken if not item.is_filler]
    if not spoken:
        return {}
    recognitions = [window.recognition for window in heard.windows]
    tokens = np.array([value for recognition in recognitions for value in recognition.log_probabilities])
    sizes = [len(window.steps) for window in heard.windows]
    phones = [phone for item in spoken for phone in item.phones]
    lengths = np.array([phone.duration for phone in phones])
    unclear = np.array([item.text == UNCLEAR for item in spoken for _ in item.phones])
    fits, native_fits = np.where(unclear, -3, np.array([(phone.fit, phone.native_fit) for phone in phones]).T)
    evidence = {
        "token_log_probability": tokens.mean(),
        "token_probability": np.exp(tokens).mean(),
        "doubtful_tokens": np.mean(tokens < -1),
        "english_log_odds": np.average([_log_odds(each.english) for each in recognitions], weights=sizes),
        "rival_language": np.average([each.rival for each in recognitions], weights=sizes),
        "no_speech": np.average([each.no_speech for each in recognitions], weights=sizes),
        "unclear_share": np.average(unclear, weights=lengths),
        "unknown_share": np.average(
            [not item.in_dictionary for item in spoken], weights=[len(item.phones) for item in spoken]
        ),
        "fit": fits.mean(),
        "fit_by_time": np.average(fits, weights=lengths),
        "native_fit": native_fits.mean(),
        "native_fit_by_time": np.average(native_fits, weights=lengths),
        "misfit_share": np.mean(native_fits < -2),
        **_sharpness(heard),
    }
    return {name: float(value) for name, value in evidence.items()}


def _sharpness(heard: Heard) -> dict[str, float]:
    """How clearly any phone at all was heard, whatever the transcript says."""
    best = []
    for window in heard.windows:
        sounding = window.phones.any_accent[:, SILENCE] < np.log(0.5)
        outputs = (window.phones.any_accent, window.phones.native)
        best.append([phone_probabilities(output[sounding].astype(np.float32)).max(axis=1) for output in outputs])
    any_accent, native = np.hstack(best)
    return {
        "sharpness": any_accent.sum() / max(len(any_accent), 1),
        "native_sharpness": native.sum() / max(len(native), 1),
    }


def _log_odds(probability: float) -> float:
    return float(np.log((probability + 1e-4) / (1 - probability + 1e-4)))
