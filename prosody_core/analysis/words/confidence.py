"""How sure the recogniser and the aligner were. Clear, native-like speech makes them surer."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.signal.copies import are_copied
from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.types import UNCLEAR, Span
from prosody_core.analysis.words.timing import Spoken
from prosody_core.speech.phone_head import phone_probabilities
from prosody_core.speech.phones import SILENCE


def weigh_evidence(heard: Acoustics, spoken: Sequence[Spoken], copies: Sequence[Span]) -> dict[str, float]:
    """Averages over all but the `copies`, so that none moves with length. Empty if there are no words."""
    spoken = [item for item in spoken if not item.is_filler]
    if not spoken:
        return {}
    copied = are_copied([(item.start + item.end) / 2 for item in spoken], copies)
    if copied.all():
        copies = ()
    else:
        spoken = list(compress(spoken, ~copied))
    recognitions = [window.recognition for window in heard.windows]
    originals = [~are_copied(window.steps * STEP_SECONDS, copies) for window in heard.windows]
    sizes = [original.sum() + 1e-6 for original in originals]
    tokens = np.hstack([recognition.log_probabilities for recognition in recognitions])
    token_weights = np.repeat(
        [original.mean() + 1e-6 for original in originals], [len(each.log_probabilities) for each in recognitions]
    )
    phones = [phone for item in spoken for phone in item.phones]
    lengths = np.array([phone.duration for phone in phones])
    unclear = np.array([item.text == UNCLEAR for item in spoken for _ in item.phones])
    fits, native_fits = np.where(unclear, -3, np.array([(phone.fit, phone.native_fit) for phone in phones]).T)
    evidence = {
        "token_log_probability": np.average(tokens, weights=token_weights),
        "token_probability": np.average(np.exp(tokens), weights=token_weights),
        "doubtful_tokens": np.average(tokens < -1, weights=token_weights),
        "english_log_odds": np.average([_log_odds(each.english) for each in recognitions], weights=sizes),
        "rival_language": np.average([each.rival for each in recognitions], weights=sizes),
        "unclear_share": np.average(unclear, weights=lengths),
        "unknown_share": np.average(
            [not item.in_dictionary for item in spoken], weights=[len(item.phones) for item in spoken]
        ),
        "fit": fits.mean(),
        "fit_by_time": np.average(fits, weights=lengths),
        "native_fit": native_fits.mean(),
        "native_fit_by_time": np.average(native_fits, weights=lengths),
        "misfit_share": np.mean(native_fits < -2),
        **_sharpness(heard, originals),
    }
    return {name: float(value) for name, value in evidence.items()}


def _sharpness(heard: Acoustics, originals: Sequence[np.ndarray]) -> dict[str, float]:
    """How clearly any phone at all was heard, whatever the transcript says."""
    best = []
    for window, original in zip(heard.windows, originals, strict=True):
        sounding = original & (window.phones.any_accent[:, SILENCE] < np.log(0.5))
        outputs = (window.phones.any_accent, window.phones.native)
        best.append([phone_probabilities(output[sounding].astype(np.float32)).max(axis=1) for output in outputs])
    any_accent, native = np.hstack(best)
    return {
        "sharpness": any_accent.sum() / max(len(any_accent), 1),
        "native_sharpness": native.sum() / max(len(native), 1),
    }


def _log_odds(probability: float) -> float:
    return float(np.log((probability + 1e-4) / (1 - probability + 1e-4)))
