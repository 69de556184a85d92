"""Whisper's decoder, run one step at a time on several windows at once.

A step's time goes on reading the weights, so further windows in the same step cost little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prosody_core.speech.weights import converted_folder, open_session

_FRAME_AXES = {"keys": 2, "key_offsets": 2, "values": 1}
# Subtracted from the scores of later tokens, and of frames that only fill up a batch, so that they get no attention.
_OUT_OF_REACH = 1e30
# The encoder gives every window more frames of padding than this.
_EXCERPT_PADDING = 48
# Filled to whole vector registers, a window's sums are taken in the same order whatever it is decoded with.
_FRAME_MULTIPLE = 64
# Tokens whose rough logit is this near the best have theirs computed exactly.
_SHORTLIST_MARGIN = 5.0
_LONGEST_SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class Memory:
    """A window's keys and values for the decoder's cross-attention: about 6 kB for each 20 ms frame."""

    parts: dict[str, np.ndarray]
    """See `graphs.build_memory`."""

    @property
    def frame_count(self) -> int:
        return int(self.parts["keys.0"].shape[2])

    def excerpt(self, frames: slice) -> Memory:
        """Those frames, and the end of the window's padding, without which the decoder mistakes short stretches."""
        padding = self.frame_count - _EXCERPT_PADDING
        kept = (slice(*frames.indices(padding)), slice(padding, None))
        parts = dict(self.parts)
        for name, part in parts.items():
            if before := _axes_before_frames(name):
                parts[name] = np.concatenate([part[*before, each] for each in kept], axis=len(before))
        return Memory(parts)


def _axes_before_frames(name: str) -> tuple[slice, ...]:
    """An index for the axes of a memory's part that come before its frames. Empty if it has no frames."""
    return (slice(None),) * _FRAME_AXES.get(name.partition(".")[0], 0)


class Batch:
    """The memories of the windows being decoded, one a row, and the keys and values of their tokens so far."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        longest = max(memory.frame_count for memory in memories)
        self.length = 0
        self.inputs: dict[str, np.ndarray] = {}
        for name, first in memories[0].parts.items():
            parts = [memory.parts[name] for memory in memories]
            if not (before := _axes_before_frames(name)):
                self.inputs[name] = np.stack(parts)
                continue
            shape = [len(parts), *first.shape]
            shape[1 + len(before)] = longest + -longest % _FRAME_MULTIPLE
            self.inputs[name] = np.full(shape, _OUT_OF_REACH if "offsets" in name else 0, first.dtype)
            for row, part in zip(self.inputs[name], parts, strict=True):
                row[*before, : part.shape[len(before)]] = part

    def drop(self, row: int) -> None:
        """The last row takes the place of this one."""
        for name, rows in self.inputs.items():
            rows[row] = rows[-1]
            self.inputs[name] = rows[:-1]


class Decoder:
    def __init__(self) -> None:
        self._memory, self._layers, self._rough_logits = map(open_session, ("memory", "decoder", "rough_logits"))
        self._memory_names = [output.name for output in self._memory.get_outputs()]
        self._past_names = [given.name for given in self._layers.get_inputs() if given.name.startswith("past.")]
        self._outputs = ["state", *(name.replace("past", "present") for name in self._past_names)]
        # Mapped, since most tokens' rows are never read.
        self._embeddings = np.asarray(np.load(converted_folder() / "embeddings.npy", mmap_mode="r"))

    def project(self, encoded: np.ndarray) -> Memory:
        """`encoded` is the encoder's output for one window."""
        return Memory(dict(zip(self._memory_names, self._memory.run(None, {"output": encoded}), strict=True)))

    def start(self, batch: Batch, prompt: Sequence[int]) -> np.ndarray:
        """Begin every row of `batch` afresh with `prompt`, and give the state after it, (rows, width)."""
        rows, heads, width, _ = batch.inputs["keys.0"].shape
        batch.inputs |= dict.fromkeys(self._past_names, np.empty((rows, heads, 0, width), np.float32))
        batch.length = 0
        return self.step(batch, [prompt] * rows)

    def step(self, batch: Batch, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        """Add as many tokens to each row of `batch`, and give the state after them, (rows, width)."""
        embedded = self._embeddings[np.array(tokens)].astype(np.float32)
        positions = batch.length + np.arange(embedded.shape[1])
        mask = np.float32(-_OUT_OF_REACH) * (np.arange(positions[-1] + 1) > positions[:, None])
        inputs = batch.inputs | {"embedded": embedded, "positions": positions, "mask": mask}
        state, *past = self._layers.run(self._outputs, inputs)
        batch.inputs.update(zip(self._past_names, past, strict=True))
        batch.length += len(positions)
        return np.asarray(state)

    def logits(self, states: np.ndarray, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.asarray(states @ self._embeddings[tokens].astype(np.float32).T)

    def likeliest(self, states: np.ndarray, *, may_end: bool) -> list[tuple[int, float]]:
        """For each state, the likeliest token of text, or the end of the text, with its log probability."""
        (rough,) = self._rough_logits.run(None, {"state": states})
        chosen = []
        for state, logits in zip(states, rough if may_end else rough[:, :-1], strict=True):
            shortlist = np.flatnonzero(logits > logits.max() - _SHORTLIST_MARGIN)
            if len(shortlist) > _LONGEST_SHORTLIST:
                shortlist = shortlist[np.argsort(logits[shortlist], kind="stable")[-_LONGEST_SHORTLIST:]]
            logits[shortlist] = self.logits(state, shortlist)
            token = int(shortlist[logits[shortlist].argmax()])
            chosen.append((token, -float(np.log(np.exp(logits - logits[token]).sum()))))
        return chosen
