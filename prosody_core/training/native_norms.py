"""Fitting what is expected of native speech: its tune, its timing and its boundary tones."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from prosody_core.analysis.assembly import analyse_acoustics
from prosody_core.analysis.events.tones import TONES_FILE
from prosody_core.analysis.types import Analysis
from prosody_core.features.melody import Melody
from prosody_core.features.native_timing import NORMS_FILE, log_seconds, timing_cues
from prosody_core.features.tune import TUNE_FILE
from prosody_core.features.wording import Wording
from prosody_core.network import Network
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.natives import read_natives
from prosody_core.training.networks import fit_norms
from prosody_core.training.parallel import map_all
from prosody_core.training.tone_classifier import Labelled, fit_tone_classifier, label_endings


def fit_native_norms(corpora: Path, cache: AcousticsCache, destination: Path, *, jobs: int | None = None) -> None:
    """Write the three networks into the folder `destination`, from the training readers of LibriSpeech."""
    paths = [clip.path for clip in read_natives(corpora / "librispeech", "train")]
    examples = map_all(partial(_label_endings, cache), paths, jobs=jobs)
    fit_tone_classifier([each for _, labelled in examples for each in labelled]).save(destination / TONES_FILE)
    analyses = [analysis for analysis, _ in examples if analysis.syllables]
    fit_tune(analyses).save(destination / TUNE_FILE)
    fit_timing(analyses).save(destination / NORMS_FILE)


def fit_tune(analyses: Sequence[Analysis]) -> Network:
    wordings = [Wording(analysis) for analysis in analyses]
    measures = [Melody(*pair).measures() for pair in zip(analyses, wordings, strict=True)]
    return fit_norms(np.vstack([each.cues for each in wordings]), np.vstack(measures), units=128, epochs=25, decay=1.0)


def fit_timing(analyses: Sequence[Analysis]) -> Network:
    """Each recording is brought to one pace."""
    pairs = [(analysis, wording) for analysis in analyses if (wording := Wording(analysis)).recognised.any()]
    durations = np.hstack([logs - np.nanmean(logs) for logs in (log_seconds(*pair) for pair in pairs)])
    return fit_norms(
        np.vstack([timing_cues(*pair) for pair in pairs]), durations[:, None], units=96, epochs=14, decay=0.3
    )


def _label_endings(cache: AcousticsCache, path: Path) -> tuple[Analysis, list[Labelled]]:
    analysis = analyse_acoustics(cache.file(path))
    return analysis, label_endings(path, analysis)
