"""Fitting the network that verifies a supplied text's words, on true texts and on changed ones."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.words.following import follow, words_of
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.network import Network
from prosody_core.text.transcript import Token
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import read_split
from prosody_core.training.misreadings import change_text
from prosody_core.training.natives import few_per_reader, read_natives

_VALIDATION_EVERY = 4
"""These speakers are left out, so that `LIKELY_SAID` could be set on them."""
_LEAST_RATING = 5
"""In a sentence rated lower, many of the text's words were not really said."""
_CHANGED_SHARES = (0.0, 0.2, 0.2, 0.2)
_WRONG_TEXT_CHANCE = 0.3
_HIDDEN_UNITS = 32
_LEAST_SPREAD = 0.01
"""An input that hardly varies would otherwise get a weight too large to store."""


def make_verifier_examples(corpora: Path, cache: AcousticsCache) -> list[list[float]]:
    learners = read_split(corpora / "speechocean762", "train")
    left_out = set(sorted({clip.speaker for clip in learners})[::_VALIDATION_EVERY])
    texts = {
        clip.path: clip.text
        for clip in learners
        if clip.speaker not in left_out and clip.pronunciation >= _LEAST_RATING
    }
    texts |= {
        clip.path: clip.text for clip in few_per_reader(read_natives(corpora / "librispeech", "train")) if clip.text
    }
    vocabulary, rng = [token for text in texts.values() for token in words_of(text)], np.random.default_rng(0)
    return [
        row
        for path, text in texts.items()
        for row in verifier_examples(cache.file(path), words_of(text), vocabulary, rng)
    ]


def verifier_examples(
    acoustics: Acoustics, text: Sequence[Token], vocabulary: Sequence[Token], rng: np.random.Generator
) -> list[list[float]]:
    """The description of each word that needed verifying, followed by 1 if it was said."""
    rows: list[list[float]] = []
    unsaid: frozenset[int] = frozenset()

    def note_truth(words: Sequence[Spoken], descriptions: Sequence[Sequence[float]]) -> np.ndarray:
        truth = np.array([word.place not in unsaid for word in words], float)
        rows.extend([*description, said] for description, said in zip(descriptions, truth, strict=True))
        return truth

    for share in _CHANGED_SHARES + (1.0,) * (rng.random() < _WRONG_TEXT_CHANCE):
        changed = change_text(text, vocabulary, rng, share=share)
        unsaid = changed.omitted | changed.substituted
        if share == 1:
            changed, unsaid = (
                replace(changed, tokens=tuple(changed.tokens[place] for place in sorted(unsaid))),
                frozenset(range(len(unsaid))),
            )
        follow(changed.tokens, acoustics.spoken, acoustics, note_truth)
    return rows


def fit_word_verifier(rows: Iterable[Sequence[float]], destination: Path) -> None:
    table = np.array(list(rows))
    scaler = StandardScaler().fit(table[:, :-1])
    scaler.scale_ = scaler.scale_.clip(_LEAST_SPREAD)
    network = MLPClassifier((_HIDDEN_UNITS,), alpha=0.3, max_iter=400, tol=1e-3, random_state=0)
    network.fit(scaler.transform(table[:, :-1]), table[:, -1])
    hidden = network.coefs_[0] / scaler.scale_[:, None]
    Network(hidden, network.intercepts_[0] - scaler.mean_ @ hidden, network.coefs_[1], network.intercepts_[1]).save(
        destination
    )
