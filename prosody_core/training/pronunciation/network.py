"""The PyTorch twin of `analysis/pronunciation/network.py`, with its loss."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from prosody_core.analysis.pronunciation.inputs import CONSONANT, CONTEXT_PHONES, PhoneInputs
from prosody_core.analysis.pronunciation.network import BLOCKS, IMPOSSIBLE, OUTPUTS
from prosody_core.speech.phones import PHONES
from prosody_core.training.pronunciation.material import Example

_WIDTH, _STRESS_WIDTH = 64, 24
_DROPOUT = 0.4
_WELL_SAID = 9
_IGNORED = -100
_TYPICAL_WORD_PHONES = 3
_RATINGS_WEIGHT, _IDENTITY_WEIGHT, _STRESS_WEIGHT = 3.0, 0.2, 0.3
_RECOGNISED_WEIGHT = 0.5
"""Marks carried over to the recogniser's words are less sure."""
_NATIVE_RATINGS_WEIGHT = 0.3
"""Nobody rated the natives: their tens are assumed."""


class Batch:
    """The phones of several recordings, one after another."""

    def __init__(self, inputs: Sequence[PhoneInputs]) -> None:
        def joined(name: str) -> Tensor:
            return torch.from_numpy(np.concatenate([getattr(each, name) for each in inputs]))

        self.sound, self.cues, self.stress_cues = joined("sound"), joined("cues"), joined("stress_cues")
        self.expected, self.stress = joined("expected"), joined("stress")
        self.accepted, self.may_be_stressed = joined("accepted"), joined("may_be_stressed")
        sizes = torch.tensor([len(each.word) for each in inputs])
        self.recording = torch.repeat_interleave(sizes)
        self.word = torch.from_numpy(np.concatenate([np.diff(each.word, prepend=-1) for each in inputs]).cumsum() - 1)
        rows, stops = torch.arange(len(self.word)), sizes.cumsum(0)
        self._first = torch.maximum(rows - CONTEXT_PHONES, (stops - sizes)[self.recording])
        self._stop = torch.minimum(rows + CONTEXT_PHONES + 1, stops[self.recording])

    def local_mean(self, rows: Tensor) -> Tensor:
        totals = functional.pad(rows.cumsum(0), (0, 0, 1, 0))
        inside = totals.index_select(0, self._stop) - totals.index_select(0, self._first)
        return inside / (self._stop - self._first)[:, None]


def _pool(rows: Tensor, groups: Tensor, how: str) -> Tensor:
    """For each row, the mean, max or sum of its group."""
    return torch.segment_reduce(rows, how, lengths=torch.bincount(groups)).index_select(0, groups)


class Network(nn.Module):
    def __init__(self, inputs: PhoneInputs) -> None:
        """Sized for inputs like these."""
        super().__init__()
        sound = inputs.sound.shape[1]
        self.sound, self.identify = nn.Linear(sound, _WIDTH), nn.Linear(sound, len(PHONES))
        self.cues, self.identity = nn.Linear(inputs.cues.shape[1], _WIDTH), nn.Linear(3, _WIDTH)
        self.gain, self.phone = nn.Embedding(len(PHONES), _WIDTH), nn.Embedding(len(PHONES), _WIDTH)
        self.stress = nn.Embedding(CONSONANT + 1, _WIDTH)
        self.blocks = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(BLOCKS))
        self.context, self.marks = nn.Linear(4 * _WIDTH, _WIDTH), nn.Linear(_WIDTH, len(OUTPUTS))
        self.stress_hidden = nn.Linear(sound + inputs.stress_cues.shape[1], _STRESS_WIDTH)
        self.stress_output = nn.Linear(_STRESS_WIDTH, 1)
        for embedding in (self.gain, self.phone, self.stress):
            nn.init.normal_(embedding.weight, std=0.1)
        nn.init.constant_(self.marks.bias, 2)  # Most speech is marked near 9.

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The marks' logits, the log probability of each phone, and the odds of being the stressed vowel."""
        # A whole recording loses the same components, so that its mean cannot make up for them.
        kept = functional.dropout(
            torch.ones(int(batch.recording[-1]) + 1, batch.sound.shape[1]), _DROPOUT, self.training
        )
        sound = batch.sound * kept[batch.recording]
        said = self.identify(sound).float().log_softmax(1)
        probabilities = said.detach().exp()
        right = (probabilities * batch.accepted).sum(1)
        identity = torch.stack([right, (right + 1e-3).log() / 3 + 1, probabilities.amax(1)], 1)
        hidden = self.sound(sound) * (1 + self.gain(batch.expected)) + self.phone(batch.expected)
        hidden = (hidden + self.stress(batch.stress) + self.cues(batch.cues) + self.identity(identity)).relu()
        joins = (batch.recording.diff() == 0)[:, None]
        for block in self.blocks:
            before = functional.pad(hidden[:-1] * joins, (0, 0, 1, 0))
            after = functional.pad(hidden[1:] * joins, (0, 0, 0, 1))
            hidden = hidden + block(torch.cat([before, hidden, after], 1)).relu()
        context = hidden, _pool(hidden, batch.word, "mean"), _pool(hidden, batch.word, "max"), batch.local_mean(hidden)
        marks = self.marks(hidden + self.context(torch.cat(context, 1)).relu())
        vowels = batch.stress != CONSONANT
        stressed = self.stress_output(
            self.stress_hidden(torch.cat([sound[vowels], batch.stress_cues[vowels]], 1)).relu()
        )
        return marks.float(), said, torch.full(vowels.shape, IMPOSSIBLE).masked_scatter(vowels, stressed.float()).exp()


@dataclass(frozen=True, eq=False)
class Targets:
    """A row for each phone. A weight is 0 where nothing is known."""

    marks: np.ndarray
    """From 0 to 1, for each of `OUTPUTS`."""
    weights: np.ndarray
    said: np.ndarray
    wrong_stress: np.ndarray
    stress_weights: np.ndarray

    @classmethod
    def of(cls, example: Example) -> Targets:
        inputs, marks, reading = example.inputs, example.marks, example.reading
        values = np.column_stack([marks.phone, marks.word, np.tile(reading.ratings, (len(marks.phone), 1))]) / 10
        weights = np.isfinite(values) * 1.0
        word_phones = np.bincount(inputs.word)[inputs.word]
        weights[:, 1] *= _TYPICAL_WORD_PHONES / word_phones
        weights[:, :2] *= _RECOGNISED_WEIGHT if example.kind == "recognised" else 1
        weights[:, 2:] *= 0 if example.kind == "swapped" else 1 if reading.words else _NATIVE_RATINGS_WEIGHT
        vowels = np.bincount(inputs.word, inputs.stress != CONSONANT)[inputs.word]
        stressable = np.bincount(inputs.word, inputs.may_be_stressed)[inputs.word]
        has_choice = np.isfinite(marks.wrong_stress) & (stressable > 0) & (stressable < vowels)
        return cls(
            np.nan_to_num(values).astype(np.float32),
            weights.astype(np.float32),
            np.where((marks.phone >= _WELL_SAID) & (example.kind != "recognised"), inputs.expected, _IGNORED),
            np.nan_to_num(marks.wrong_stress).astype(np.float32),
            (has_choice / word_phones).astype(np.float32),
        )


def loss_of(network: Network, batch: Batch, targets: Sequence[Targets]) -> Tensor:
    wanted, weights, said, wrong_stress, stress_weights = (
        torch.from_numpy(np.concatenate([getattr(each, field.name) for each in targets])) for field in fields(Targets)
    )
    with torch.autocast("cpu", torch.bfloat16):
        marks, identified, odds = network(batch)
    accuracy = functional.binary_cross_entropy_with_logits(marks[:, :2], wanted[:, :2], weights[:, :2], reduction="sum")
    # A rating is the plain mean of the phones' estimates, and so cannot depend on how many there are.
    ratings = ((_pool(marks[:, 2:].sigmoid(), batch.recording, "mean") - wanted[:, 2:]) ** 2 * weights[:, 2:]).sum()
    sides = torch.stack([odds * ~batch.may_be_stressed, odds * batch.may_be_stressed], 1)
    elsewhere, in_place = (_pool(sides, batch.word, "sum") + 1e-9).log().T
    stress = functional.binary_cross_entropy_with_logits(
        elsewhere - in_place, wrong_stress, stress_weights, reduction="sum"
    )
    identity = functional.nll_loss(identified, said, ignore_index=_IGNORED, reduction="sum")
    return (accuracy + _RATINGS_WEIGHT * ratings + _IDENTITY_WEIGHT * identity + _STRESS_WEIGHT * stress) / len(marks)
