"""Fitting the directions in the encoder's lowest kept layer that tell speakers apart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from prosody_core.training.examples import Example

_DIRECTIONS = 32


def fit_voice_space(examples: Sequence[Example], destination: Path) -> None:
    """Altered and joined copies are included, so that neither microphone nor place in the window is learnt."""
    vectors = np.vstack([example.voice_pieces for example in examples], dtype=float)
    speakers = [example.clips[0].speaker for example in examples for _ in example.voice_pieces]
    fit = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.05).fit(vectors, speakers)
    np.save(destination, fit.scalings_[:, :_DIRECTIONS].astype(np.float32))
