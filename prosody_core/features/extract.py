"""From an analysis to its features."""

import numpy as np

from prosody_core.analysis.types import Analysis, RecognitionConfidence
from prosody_core.features.counted import counted_part
from prosody_core.features.metrics import compute_metrics
from prosody_core.features.types import Features

# Stored models weigh the vector's entries by position, so their order is part of the format.
_RECOGNITION = (
    *("token_log_probability", "token_probability", "doubtful_tokens", "english_log_odds", "unclear_share"),
    *("unknown_share", "fit", "fit_by_time", "native_fit", "native_fit_by_time", "misfit_share"),
    *("sharpness", "native_sharpness"),
)
_SUPPLIED = ("words_found", "word_agreement", "phone_agreement", "unclear_share", "fit", "native_fit", "misfit_share")
SUPPLIED_ENTRIES = len(_SUPPLIED)
CONFIDENCE_ENTRIES = len(_RECOGNITION) + SUPPLIED_ENTRIES


def extract_features(analysis: Analysis) -> Features:
    """`analysis` has words. It may be fresh or stored."""
    assert analysis.mean_frame is not None and analysis.confidence is not None
    vector = np.r_[analysis.mean_frame, _confidence_entries(analysis.confidence)].astype(np.float16)
    counted = counted_part(analysis)
    return Features(
        compute_metrics(counted),
        vector,
        speech_seconds=counted.speech_seconds,
        snr_db=analysis.snr_db,
        completeness=analysis.completeness,
    )


def _confidence_entries(confidence: RecognitionConfidence) -> list[float]:
    """Those about a supplied text are 0 without one."""
    supplied = [getattr(confidence.supplied, name) if confidence.supplied else 0.0 for name in _SUPPLIED]
    return [getattr(confidence, name) for name in _RECOGNITION] + supplied
