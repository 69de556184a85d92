"""From an analysis to its features."""

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.deduplication import without_copies
from prosody_core.features.metrics import compute_metrics
from prosody_core.features.types import Features

EVIDENCE = (
    *("token_log_probability", "token_probability", "doubtful_tokens", "english_log_odds", "unclear_share"),
    *("unknown_share", "fit", "fit_by_time", "native_fit", "native_fit_by_time", "misfit_share"),
    *("sharpness", "native_sharpness"),
    *("supplied_words_found", "supplied_word_agreement", "supplied_phone_agreement", "supplied_unclear_share"),
    *("supplied_fit", "supplied_native_fit", "supplied_misfit_share"),
)
"""The vector's last entries. Those about a supplied transcript are 0 without one."""


def extract_features(analysis: Analysis) -> Features:
    """`analysis` has words, and is fresh: a stored one has no encoder frames."""
    analysis = without_copies(analysis)
    return Features(
        compute_metrics(analysis),
        np.r_[_mean_frame(analysis), [analysis.evidence.get(name, 0) for name in EVIDENCE]].astype(np.float16),
        speech_seconds=analysis.speech_seconds,
        snr_db=analysis.snr_db,
    )


def _mean_frame(analysis: Analysis) -> np.ndarray:
    """Over the time spent speaking. A plain mean, unlike a spread, is the same for one sentence as for twenty."""
    assert analysis.frames is not None
    runs = [analysis.frames.between(run.start, run.end) for run in analysis.runs()]
    total = np.sum([frames.sum(axis=0, dtype=np.float32) for frames in runs], axis=0)
    return np.asarray(total.ravel() / max(1, sum(map(len, runs))))
