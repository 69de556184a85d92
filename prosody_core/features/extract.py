"""From an analysis to its features."""

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.features.deduplication import without_copies
from prosody_core.features.metrics import compute_metrics
from prosody_core.features.types import Features


def extract_features(analysis: Analysis) -> Features:
    """`analysis` has words, and is fresh: a stored one has no encoder frames."""
    analysis = without_copies(analysis)
    return Features(
        compute_metrics(analysis),
        _pool(analysis).astype(np.float16),
        speech_seconds=sum(run.duration for run in analysis.runs()),
        snr_db=analysis.snr_db,
    )


def _pool(analysis: Analysis) -> np.ndarray:
    assert analysis.frames is not None
    frames = np.concatenate([analysis.frames.between(run.start, run.end)[:, 2] for run in analysis.runs()])
    return np.asarray(frames.mean(axis=0, dtype=np.float32))
