"""How sure the recogniser and the aligner were. Clear, native-like speech makes them surer."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.spans import are_inside, middles
from prosody_core.analysis.types import UNCLEAR, RecognitionConfidence, Span
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.speech.phone_head import phone_probabilities
from prosody_core.speech.phones import SILENCE

_DOUBTFUL_LOG_PROBABILITY = -1
_UNCLEAR_FIT = -3
"""What a phone counts as in speech that matched no word."""
_MISFIT = -2


def measure_confidence(
    acoustics: Acoustics, spoken: Sequence[Spoken], copies: Sequence[Span]
) -> RecognitionConfidence | None:
    """Averages over all but the `copies`. None if there are no words."""
    words, copies = _original_words(spoken, copies)
    if not words:
        return None
    recognitions = [window.recognition for window in acoustics.windows]
    originals = [~are_inside(window.steps * STEP_SECONDS, copies) for window in acoustics.windows]
    sizes = [original.sum() + 1e-6 for original in originals]
    tokens = np.hstack([recognition.log_probabilities for recognition in recognitions])
    token_weights = np.repeat(
        [original.mean() + 1e-6 for original in originals], [len(each.log_probabilities) for each in recognitions]
    )
    sharpness, native_sharpness = _sharpness(acoustics, originals)
    return RecognitionConfidence(
        token_log_probability=_mean(tokens, token_weights),
        token_probability=_mean(np.exp(tokens), token_weights),
        doubtful_tokens=_mean(tokens < _DOUBTFUL_LOG_PROBABILITY, token_weights),
        english_log_odds=_mean([_log_odds(each.english) for each in recognitions], sizes),
        rival_language=_mean([each.rival for each in recognitions], sizes),
        unknown_share=_mean([not word.in_dictionary for word in words], [len(word.phones) for word in words]),
        sharpness=sharpness,
        native_sharpness=native_sharpness,
        supplied=None,
        **measure_fit(words, ()),
    )


def measure_fit(spoken: Sequence[Spoken], copies: Sequence[Span]) -> dict[str, float]:
    """The fields of `RecognitionConfidence` that say how well these words' phones fit. Empty if there are no words."""
    words, _ = _original_words(spoken, copies)
    if not words:
        return {}
    phones = [phone for word in words for phone in word.phones]
    lengths = [phone.duration for phone in phones]
    unclear = np.array([word.text == UNCLEAR for word in words for _ in word.phones])
    fits, native_fits = np.where(unclear, _UNCLEAR_FIT, np.array([(each.fit, each.native_fit) for each in phones]).T)
    return {
        "unclear_share": _mean(unclear, lengths),
        "fit": _mean(fits),
        "fit_by_time": _mean(fits, lengths),
        "native_fit": _mean(native_fits),
        "native_fit_by_time": _mean(native_fits, lengths),
        "misfit_share": _mean(native_fits < _MISFIT),
    }


def _original_words(spoken: Sequence[Spoken], copies: Sequence[Span]) -> tuple[list[Spoken], Sequence[Span]]:
    """The words outside the copies, and the copies. If every word is copied, they all count and no copy does."""
    words = [item for item in spoken if not item.is_filler]
    copied = are_inside(middles(words), copies)
    return (words, ()) if copied.all() else (list(compress(words, ~copied)), copies)


def _sharpness(acoustics: Acoustics, originals: Sequence[np.ndarray]) -> list[float]:
    best = []
    for window, original in zip(acoustics.windows, originals, strict=True):
        sounding = original & (window.phones.any_accent[:, SILENCE] < np.log(0.5))
        outputs = (window.phones.any_accent, window.phones.native)
        best.append([phone_probabilities(output[sounding].astype(np.float32)).max(axis=1) for output in outputs])
    return [float(steps.sum() / max(len(steps), 1)) for steps in np.hstack(best)]


def _mean(values: Sequence[float] | np.ndarray, weights: Sequence[float] | np.ndarray | None = None) -> float:
    return float(np.average(values, weights=weights))


def _log_odds(probability: float) -> float:
    return float(np.log((probability + 1e-4) / (1 - probability + 1e-4)))
