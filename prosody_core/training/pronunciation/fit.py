"""Fitting the pronunciation networks. It needs PyTorch."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import save_file

from prosody_core.analysis.pronunciation.inputs import FrameBasis
from prosody_core.analysis.pronunciation.network import FOLDS, fold_of
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import read_split
from prosody_core.training.natives import few_per_reader, read_natives
from prosody_core.training.parallel import map_all
from prosody_core.training.pronunciation.marks import read_rated_words
from prosody_core.training.pronunciation.material import (
    Example,
    fit_basis,
    learner_readings,
    make_examples,
    native_reading,
)
from prosody_core.training.pronunciation.network import Batch, Network, Targets, loss_of

_EPOCHS = 8
_BATCH_RECORDINGS = 24
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 1.0
_SHARE_OF_KIND = {"text": 1.0, "altered": 1.0, "recognised": 0.6, "swapped": 0.5}
_SHARE_OF_NATIVES, _SHARE_OF_JOINED = 0.15, 0.5
"""Each epoch draws these shares of the examples. The long ones would otherwise outweigh the rated sentences."""
_READINGS_PER_BASIS_SAMPLE = 5


def fit_pronunciation(corpora: Path, cache: AcousticsCache, destination: Path, *, jobs: int | None = None) -> None:
    """From the training speakers of speechocean762 and LibriSpeech."""
    words = read_rated_words(corpora / "speechocean762")
    speakers = groupby(read_split(corpora / "speechocean762", "train"), lambda clip: clip.speaker)
    readings = [reading for _, clips in speakers for reading in learner_readings(list(clips), words)]
    readings += map(native_reading, few_per_reader(read_natives(corpora / "librispeech", "train")))
    basis = fit_basis([each for each in readings if len(each.paths) == 1][::_READINGS_PER_BASIS_SAMPLE], cache)
    made = map_all(partial(make_examples, cache, basis), list(enumerate(readings)), jobs=jobs)
    examples = [example for own in made for example in own]
    networks = [fit_network(examples, fold) for fold in track(range(FOLDS), "Fitting the pronunciation networks")]
    save_ensemble(basis, networks, destination)


def fit_network(examples: Sequence[Example], fold: int) -> Network:
    """On every speaker outside the fold."""
    examples = [example for example in examples if fold_of(example.reading.speaker) != fold]
    targets, shares = [Targets.of(example) for example in examples], np.array([_share(each) for each in examples])
    rng = np.random.default_rng(fold)
    order = np.hstack([rng.permutation(np.flatnonzero(rng.random(len(shares)) < shares)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, max(1, len(order) // _BATCH_RECORDINGS))
    torch.manual_seed(fold)
    network = Network(examples[0].inputs)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=len(batches), pct_start=0.15)
    for chosen in batches:
        optimiser.zero_grad()
        batch = Batch([examples[index].inputs for index in chosen])
        loss_of(network, batch, [targets[index] for index in chosen]).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def save_ensemble(basis: FrameBasis, networks: Sequence[Network], destination: Path) -> None:
    states = [network.state_dict() for network in networks]
    weights = {name: torch.stack([state[name] for state in states]).numpy() for name in states[0]} | vars(basis)
    save_file({name: np.ascontiguousarray(value, np.float16) for name, value in weights.items()}, destination)


def _share(example: Example) -> float:
    reading = example.reading
    share = _SHARE_OF_KIND[example.kind]
    if reading.words is not None:
        return share * _SHARE_OF_JOINED if len(reading.paths) > 1 else share
    # Only the natives' swaps show a wrong sound in speech that is otherwise perfect, so they are drawn in full.
    return share if example.kind == "swapped" else share * _SHARE_OF_NATIVES
