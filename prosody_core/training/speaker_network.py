"""Fitting the speaker network. It needs PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch.nn import functional

from prosody_core.analysis.speakers.network import DILATIONS, likeness_to_loudest, loud_weights
from prosody_core.training.scenes import NOBODY
from prosody_core.training.speaker_material import EncodedScene

_HIDDEN, _VOICE, _STATE = 160, 64, 32
_EPOCHS = 9
_SCENES_AT_ONCE = 6
_PIECE_FRAMES = (25, 50, 100)
"""A speaker must be known from this much of their speech."""
_COSINE_SCALE, _COSINE_MARGIN = 20, 0.15
_SPEAKER_LOSS_WEIGHT = 0.25
_DROPOUT = 0.15


class _Network(torch.nn.Module):
    """The same sums as `classify_speakers`."""

    def __init__(self, scene: EncodedScene) -> None:
        super().__init__()
        linear, cues = torch.nn.Linear, scene.cues.shape[1]
        self.project, self.cues = linear(scene.layers.shape[1], _HIDDEN), linear(cues, _HIDDEN)
        self.voice, self.enter = linear(_HIDDEN, _VOICE), linear(_HIDDEN + cues + 2, _STATE)
        self.blocks = torch.nn.ModuleList(linear(3 * _STATE, _STATE) for _ in DILATIONS)
        self.overall = torch.nn.ModuleList(linear(_STATE, _STATE) for _ in DILATIONS)
        self.leave = linear(_STATE, 2)

    def forward(self, scene: EncodedScene) -> tuple[torch.Tensor, torch.Tensor]:
        layers, cues = torch.from_numpy(scene.layers).bfloat16(), torch.from_numpy(scene.cues)
        kept = functional.dropout(torch.ones(layers.shape[1], dtype=torch.bfloat16), _DROPOUT)
        with torch.autocast("cpu", torch.bfloat16):
            projected = self.project(layers * kept)
        hidden = (projected.float() + self.cues(cues)).relu()
        voices, loud = self.voice(hidden), loud_weights(scene.cues)
        likeness = torch.from_numpy(likeness_to_loudest(voices.detach().numpy(), loud))
        state = self.enter(torch.cat([hidden, cues, likeness], 1)).relu()
        for block, overall, reach in zip(self.blocks, self.overall, DILATIONS, strict=True):
            padded = functional.pad(state, (0, 0, reach, reach))
            context = torch.cat([padded[: -2 * reach], state, padded[2 * reach :]], 1)
            state = state + (block(context) + overall(torch.from_numpy(loud) @ state)).relu()
        return self.leave(state), voices


def fit_speaker_network(scenes: Sequence[EncodedScene], destination: Path) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = _Network(scenes[0])
    centres = torch.nn.Parameter(0.1 * torch.randn(1 + max(scene.speakers.max() for scene in scenes), _VOICE))
    order = np.concatenate([rng.permutation(len(scenes)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, len(order) // _SCENES_AT_ONCE)
    optimiser = torch.optim.AdamW([*network.parameters(), centres], weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        for scene in (scenes[index] for index in batch.tolist()):
            logits, voices = network(scene)
            truth = torch.from_numpy(np.column_stack([scene.speakers != NOBODY, scene.talk])).float()
            loss = functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
            (loss + _SPEAKER_LOSS_WEIGHT * _speaker_loss(voices, scene.speakers, centres, rng)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    save_file({name: value.numpy().astype(np.float16) for name, value in network.state_dict().items()}, destination)


def _speaker_loss(
    voices: torch.Tensor, speakers: np.ndarray, centres: torch.Tensor, rng: np.random.Generator
) -> torch.Tensor:
    """Additive-margin softmax over pieces of each speaker's speech, counted once for each frame."""
    loss = torch.zeros(())
    for speaker in np.unique(speakers[speakers != NOBODY]).tolist():
        own = voices[torch.from_numpy(speakers == speaker)]
        count = max(1, len(own) // rng.choice(_PIECE_FRAMES))
        pieces = own[: len(own) // count * count].reshape(count, -1, _VOICE).mean(dim=1)
        cosines = functional.normalize(pieces) @ functional.normalize(centres).T
        margins = _COSINE_MARGIN * (torch.arange(len(centres)) == speaker)
        loss = loss + len(own) * functional.cross_entropy(
            _COSINE_SCALE * (cosines - margins), torch.full((count,), speaker)
        )
    return loss
