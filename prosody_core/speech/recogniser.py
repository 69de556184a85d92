"""Whisper's decoder: the words of a window, and which language it sounds like."""

import json
from dataclasses import dataclass

import numpy as np

from prosody_core.speech.weights import converted_folder, open_session

_TOKENS_PER_SYLLABLE = 2
_SPARE_TOKENS = 8
_MOST_TOKENS = 220
_MOST_LEFT_OUT = 0.5


@dataclass(frozen=True)
class Recognition:
    text: str
    log_probabilities: tuple[float, ...]
    """One for each token."""
    english: float
    """The probability that the language is English."""
    rival: float
    """The probability of the likeliest other language."""


class Recogniser:
    def __init__(self) -> None:
        self._memory, self._decoder = open_session("memory"), open_session("decoder")
        self._memory_names = [output.name for output in self._memory.get_outputs()]
        self._past_names = [name.replace("memory", "past") for name in self._memory_names]
        vocabulary = json.loads((converted_folder() / "vocabulary.json").read_bytes())
        self._pieces: list[str] = vocabulary["pieces"]
        self._end, self._start, self._english, before, transcribe, untimed = (
            self._pieces.index(f"<|{name}|>")
            for name in (
                "endoftext",
                "startoftranscript",
                "en",
                "startofprev",
                "transcribe",
                "notimestamps",
            )
        )
        self._rivals = [token for token in vocabulary["languages"] if token != self._english]
        self._plain_prompt = [self._start, self._english, transcribe, untimed]
        self._verbatim_prompt = [before, *vocabulary["prompt"], *self._plain_prompt]

    def recognise(self, encoded: np.ndarray, *, syllables: int) -> Recognition:
        """Greedy decoding. `syllables`, as counted in the sound, shows when it has looped or stopped short."""
        state = dict(zip(self._memory_names, self._memory.run(None, {"output": encoded}), strict=True))
        state |= dict.fromkeys(self._past_names, state[self._memory_names[-1]][:, :, :0])
        # Asked without the prompt, which would tilt the answer towards English.
        opening = _softmax(self._step(dict(state), [self._start]))
        any_language = opening[self._english] + opening[self._rivals].sum()

        limit = min(_TOKENS_PER_SYLLABLE * syllables + _SPARE_TOKENS, _MOST_TOKENS)
        attempts = []
        # On hard speech the prompt can set off a loop, or a stop after a few words.
        for prompt in (self._verbatim_prompt, self._plain_prompt):
            pieces, log_probabilities = self._decode(dict(state), prompt, limit)
            fault = (len(pieces) == limit) + _share_left_out(pieces, syllables)
            attempts.append((fault, pieces, log_probabilities))
            if fault < _MOST_LEFT_OUT:
                break
        _, pieces, log_probabilities = min(attempts, key=lambda attempt: attempt[0])
        return Recognition(
            "".join(pieces).strip(),
            tuple(log_probabilities),
            english=float(opening[self._english] / any_language),
            rival=float(opening[self._rivals].max() / any_language),
        )

    def _decode(self, state: dict[str, np.ndarray], prompt: list[int], limit: int) -> tuple[list[str], list[float]]:
        tokens: list[int] = []
        log_probabilities = []
        while len(tokens) < limit:
            allowed = self._end + 1 if tokens else self._end
            logits = self._step(state, tokens[-1:] or prompt)[:allowed]
            token = int(logits.argmax())
            if token == self._end:
                break
            tokens.append(token)
            log_probabilities.append(-float(np.log(np.exp(logits - logits[token]).sum())))
        return [self._pieces[token] for token in tokens], log_probabilities

    def _step(self, state: dict[str, np.ndarray], tokens: list[int]) -> np.ndarray:
        """The logits after `tokens`, which join the past in `state`."""
        position = state[self._past_names[0]].shape[2]
        inputs = {"tokens": np.array([tokens]), "positions": np.arange(position, position + len(tokens))}
        logits, *past = self._decoder.run(None, state | inputs)
        state.update(zip(self._past_names, past, strict=True))
        return np.asarray(logits[0, 0])


def _share_left_out(pieces: list[str], syllables: int) -> float:
    """Roughly, as a piece of a word is about a syllable."""
    worded = sum(piece.strip().isalnum() and piece.strip().lower() not in ("um", "uh") for piece in pieces)
    return max(0, 1 - (worded + 1) / (syllables + 1))


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return np.asarray(weights / weights.sum())
