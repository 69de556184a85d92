"""Fitting the native timing norms to synthetic native speech."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from prosody_core.analysis.types import Analysis
from prosody_core.features.native_timing import CUES, timing_cues


def fit_timing_norms(analyses: Iterable[Analysis], destination: Path) -> None:
    spoken = [analysis for analysis in analyses if analysis.phones]
    logs = [np.log([phone.duration for phone in analysis.phones]) for analysis in spoken]
    usual = np.hstack(logs).mean()
    at_one_pace = np.hstack([each - each.mean() + usual for each in logs])
    fit = Ridge(1e-3, fit_intercept=False).fit(np.vstack([timing_cues(analysis) for analysis in spoken]), at_one_pace)
    destination.write_text(json.dumps(dict(zip(CUES, fit.coef_.round(3).tolist(), strict=True)), indent=0) + "\n")
