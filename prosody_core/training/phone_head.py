"""Fitting the phone head. Only this file needs PyTorch."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import save_file

from prosody_core.analysis.signal.windows import SPEECH_DB, measure_signal, plan_windows, take
from prosody_core.speech.encoder import Encoder
from prosody_core.speech.phone_head import DILATIONS, INPUT_LAYERS
from prosody_core.speech.phones import CLASSES, SILENCE
from prosody_core.training.channels import drift, random_channel
from prosody_core.training.non_speech import random_non_speech
from prosody_core.training.phone_labels import Labelled

_WIDTH = 192
_EPOCHS = 10
_BATCH, _FRAMES = 16, 64
_IGNORED = -100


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


def fit_phone_head(inputs: torch.Tensor, targets: torch.Tensor, destination: Path) -> None:
    torch.manual_seed(0)
    blocks = torch.nn.ModuleList(torch.nn.Linear(3 * _WIDTH, _WIDTH) for _ in DILATIONS)
    outputs = {name: torch.nn.Linear(_WIDTH, 2 * CLASSES) for name in ("any_accent", "native")}
    network = torch.nn.ModuleDict({"project": torch.nn.Linear(inputs.shape[1], _WIDTH), "blocks": blocks, **outputs})
    updates = _EPOCHS * len(inputs) // (_BATCH * _FRAMES)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=updates, pct_start=0.1)
    for _ in track(range(updates), "Fitting the phone head"):
        frames = torch.randint(len(inputs) - _FRAMES, (_BATCH, 1)) + torch.arange(_FRAMES)
        # Dropout of whole channels: far cheaper than of single values.
        kept = (torch.rand(_BATCH, 1, inputs.shape[1]) > 0.2).bfloat16() / 0.8
        with torch.autocast("cpu", torch.bfloat16):
            hidden = network["project"](inputs[frames] * kept).relu()
            for block, reach in zip(blocks, DILATIONS, strict=True):
                padded = torch.nn.functional.pad(hidden, (0, 0, reach, reach))
                hidden = hidden + block(torch.cat([padded[:, : -2 * reach], hidden, padded[:, 2 * reach :]], 2)).relu()
            logits = torch.cat([output(hidden) for output in outputs.values()], 2)
        loss = torch.nn.functional.cross_entropy(
            logits.float().reshape(-1, CLASSES), targets[frames].flatten(), ignore_index=_IGNORED, label_smoothing=0.02
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    counts = np.bincount(targets[:, 0][targets[:, 0] >= 0].numpy(), minlength=CLASSES) + 1
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    weights["log_priors"] = np.log(counts / counts.sum())
    save_file({name: value.astype(np.float16) for name, value in weights.items()}, destination)
