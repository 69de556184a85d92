"""Fitting the small networks that predict a number and its spread. This needs the `train` extra."""

import numpy as np
import torch

from prosody_core.network import Network

_BATCH = 256
_LEARNING_RATE = 4e-3
_INPUT_DROPOUT = 0.05
_HIDDEN_DROPOUT = 0.3


def fit_norms(cues: np.ndarray, targets: np.ndarray, *, units: int, epochs: int, decay: float) -> Network:
    """The outputs are each target's mean, then the log of each one's standard deviation. NaN targets are left out."""
    torch.manual_seed(0)
    inputs, known = torch.tensor(cues, dtype=torch.float32), torch.tensor(np.isfinite(targets))
    wanted = torch.tensor(np.nan_to_num(targets), dtype=torch.float32)
    hidden, output = torch.nn.Linear(cues.shape[1], units), torch.nn.Linear(units, 2 * targets.shape[1])
    model = torch.nn.Sequential(
        torch.nn.Dropout(_INPUT_DROPOUT), hidden, torch.nn.ReLU(), torch.nn.Dropout(_HIDDEN_DROPOUT), output
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=decay)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(inputs)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=len(batches))
    for batch in batches:
        means, log_spreads = model(inputs[batch]).chunk(2, dim=1)
        surprise = ((wanted[batch] - means) / log_spreads.exp()).square() / 2 + log_spreads
        optimiser.zero_grad()
        surprise[known[batch]].mean().backward()
        optimiser.step()
        schedule.step()
    return Network(*(each.detach().numpy().T for layer in (hidden, output) for each in (layer.weight, layer.bias)))
