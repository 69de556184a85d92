"""Fitting the phone head, which needs PyTorch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import load_file, save_file

from prosody_core.analysis.signal.windows import SPEECH_DB, measure_signal, plan_windows, take
from prosody_core.speech.encoder import Encoder
from prosody_core.speech.phone_head import DILATIONS, INPUT_LAYERS
from prosody_core.speech.phones import CLASSES, SILENCE
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.channels import drift, random_channel
from prosody_core.training.natives import read_natives
from prosody_core.training.non_speech import random_non_speech
from prosody_core.training.phone_labels import Labelled, label_natives

_WIDTH = 192
_EPOCHS = 10
_BATCH, _FRAMES = 16, 64
_IGNORED = -100
_NATIVE_EPOCHS = 12


def encode_material(material: Iterable[Labelled]) -> tuple[torch.Tensor, torch.Tensor]:
    """Encoder frames, and for each its two steps' classes for either output: (frames, 2, 2)."""
    encoder, rng = Encoder(), np.random.default_rng(0)
    inputs, targets = [], []
    for item in _with_variations(material, rng):
        signal = measure_signal(item.samples)
        for steps in plan_windows(signal):
            layers = encoder.encode(signal.excerpt(steps)).layers[:, :INPUT_LAYERS]
            classes = take(item.classes, steps, outside=SILENCE).reshape(-1, 2)
            native = classes if item.is_native else np.where(classes == SILENCE, SILENCE, _IGNORED)
            inputs.append(torch.from_numpy(layers).flatten(1).bfloat16())
            targets.append(torch.from_numpy(np.stack([classes, native], axis=1)).long())
    return torch.cat(inputs), torch.cat(targets)


def _with_variations(material: Iterable[Labelled], rng: np.random.Generator) -> Iterator[Labelled]:
    for index, item in enumerate(material):
        signal = measure_signal(item.samples)
        # The teacher calls any sound that the text lacks silence, fillers and false starts included.
        voice = np.isfinite(signal.pitch.values) & (signal.intensity.values > SPEECH_DB - 15)
        doubted = (np.convolve(voice, np.ones(9), "same") >= 4) & (item.classes == SILENCE)
        item = replace(item, classes=np.where(doubted, _IGNORED, item.classes))
        if not item.is_native or index % 2:
            yield item
        yield replace(
            item, samples=random_channel(drift(item.samples, rng) if rng.random() < 0.4 else item.samples, rng)
        )
        if index % 30 == 0:
            yield Labelled(random_non_speech(rng, seconds=3), np.full(300, SILENCE), is_native=True)


class _Network(torch.nn.Module):
    def __init__(self, input_width: int) -> None:
        super().__init__()
        self.blocks = torch.nn.ModuleList(torch.nn.Linear(3 * _WIDTH, _WIDTH) for _ in DILATIONS)
        self.any_accent, self.native = torch.nn.Linear(_WIDTH, 2 * CLASSES), torch.nn.Linear(_WIDTH, 2 * CLASSES)
        self.project = torch.nn.Linear(input_width, _WIDTH)

    def trunk(self, inputs: torch.Tensor) -> torch.Tensor:
        """From (sequences, frames, inputs) to (sequences, frames, `_WIDTH`)."""
        hidden: torch.Tensor = self.project(inputs).relu()
        for block, reach in zip(self.blocks, DILATIONS, strict=True):
            padded = torch.nn.functional.pad(hidden, (0, 0, reach, reach))
            hidden = hidden + block(torch.cat([padded[:, : -2 * reach], hidden, padded[:, 2 * reach :]], 2)).relu()
        return hidden


def fit_phone_head(inputs: torch.Tensor, targets: torch.Tensor, destination: Path) -> None:
    torch.manual_seed(0)
    network = _Network(inputs.shape[1])

    def batch() -> tuple[torch.Tensor, torch.Tensor]:
        frames = torch.randint(len(inputs) - _FRAMES, (_BATCH, 1)) + torch.arange(_FRAMES)
        # Dropout of whole channels: far cheaper than of single values.
        kept = (torch.rand(_BATCH, 1, inputs.shape[1]) > 0.2).bfloat16() / 0.8
        with torch.autocast("cpu", torch.bfloat16):
            hidden = network.trunk(inputs[frames] * kept)
            return torch.cat([network.any_accent(hidden), network.native(hidden)], 2), targets[frames]

    _minimise(network, batch, updates=_EPOCHS * len(inputs) // (_BATCH * _FRAMES), rate=2e-3)
    counts = np.bincount(targets[:, 0][targets[:, 0] >= 0].numpy(), minlength=CLASSES) + 1
    _save(network, np.log(counts / counts.sum()), destination)


def fit_native_output(corpora: Path, cache: AcousticsCache, weights_file: Path) -> None:
    """Refit a head's native output on real natives. The rest stays as it is, and so does every alignment."""
    inputs, targets = encode_material(label_natives(read_natives(corpora / "librispeech", "train"), cache))
    torch.manual_seed(0)
    network, stored = _Network(inputs.shape[1]), load_file(weights_file)
    log_priors = stored.pop("log_priors")
    network.load_state_dict({name: torch.from_numpy(value) for name, value in stored.items()})
    network.native.reset_parameters()
    with torch.no_grad():
        hidden = torch.cat([network.trunk(piece[None].float())[0] for piece in inputs.split(10_000)])

    def batch() -> tuple[torch.Tensor, torch.Tensor]:
        frames = torch.randint(len(hidden), (_BATCH * _FRAMES,))
        return network.native(hidden[frames]), targets[frames, 1]

    _minimise(network.native, batch, updates=_NATIVE_EPOCHS * len(hidden) // (_BATCH * _FRAMES), rate=1e-2)
    _save(network, log_priors, weights_file)


def _minimise(
    module: torch.nn.Module, batch: Callable[[], tuple[torch.Tensor, torch.Tensor]], *, updates: int, rate: float
) -> None:
    """`batch` gives logits and their classes."""
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=updates, pct_start=0.1)
    for _ in track(range(updates), "Fitting the phone head"):
        logits, classes = batch()
        loss = torch.nn.functional.cross_entropy(
            logits.float().reshape(-1, CLASSES), classes.flatten(), ignore_index=_IGNORED, label_smoothing=0.02
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()


def _save(network: _Network, log_priors: np.ndarray, destination: Path) -> None:
    weights = {name: value.numpy() for name, value in network.state_dict().items()} | {"log_priors": log_priors}
    save_file({name: value.astype(np.float16) for name, value in weights.items()}, destination)
