"""The words of each window, and which language it sounds like."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from prosody_core.speech.decoder import Batch, Decoder, Memory
from prosody_core.speech.weights import converted_folder

BATCH_WINDOWS = 4
"""How many windows to recognise at once. Each holds up to 15 MB meanwhile."""

_BATCH_EXCERPTS = 16
_TOKENS_PER_SYLLABLE = 2
_SPARE_TOKENS = 8
_MOST_TOKENS = 220
_MOST_LEFT_OUT = 0.5


@dataclass(frozen=True)
class Language:
    english: float
    """The probability that the language is English."""
    rival: float
    """The probability of the likeliest other language."""


@dataclass(frozen=True)
class Recognition:
    text: str
    log_probabilities: tuple[float, ...]
    """One for each token."""
    english: float
    """The probability that the language is English."""
    rival: float
    """The probability of the likeliest other language."""


@dataclass
class _Attempt:
    syllables: int
    pieces: list[str] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)

    @property
    def is_at_limit(self) -> bool:
        return len(self.pieces) == min(_TOKENS_PER_SYLLABLE * self.syllables + _SPARE_TOKENS, _MOST_TOKENS)

    @property
    def fault(self) -> float:
        """1 for a loop, plus the share of the speech that is left out. A piece of a word is about a syllable."""
        worded = sum(piece.strip().isalnum() and piece.strip().lower() not in ("um", "uh") for piece in self.pieces)
        return self.is_at_limit + max(0, 1 - (worded + 1) / (self.syllables + 1))


class Recogniser:
    def __init__(self) -> None:
        self._decoder = Decoder()
        vocabulary = json.loads((converted_folder() / "vocabulary.json").read_bytes())
        self._pieces: list[str] = vocabulary["pieces"]
        self._end, self._start, english, before, transcribe, untimed = (
            self._pieces.index(f"<|{name}|>")
            for name in ("endoftext", "startoftranscript", "en", "startofprev", "transcribe", "notimestamps")
        )
        self._languages = [english, *(token for token in vocabulary["languages"] if token != english)]
        self._plain_prompt = [self._start, english, transcribe, untimed]
        self._verbatim_prompt = [before, *vocabulary["prompt"], *self._plain_prompt]

    def project(self, encoded: np.ndarray) -> Memory:
        """What the other methods need of a window, from the encoder's output for it."""
        return self._decoder.project(encoded)

    def recognise(self, memories: Sequence[Memory], *, syllables: Sequence[int]) -> list[Recognition]:
        """Greedy decoding of up to `BATCH_WINDOWS` windows, each with the result that it would have alone.

        `syllables`, as counted in each window's sound, shows when decoding has looped or stopped short.
        """
        batch = Batch(memories)
        languages = self._identify(batch)
        attempts = self._decode(batch, self._verbatim_prompt, syllables)
        # On hard speech the prompt can set off a loop, or a stop after a few words.
        if faulty := [index for index, attempt in enumerate(attempts) if attempt.fault >= _MOST_LEFT_OUT]:
            batch = Batch([memories[index] for index in faulty])
            retries = self._decode(batch, self._plain_prompt, [syllables[index] for index in faulty])
            for index, retry in zip(faulty, retries, strict=True):
                attempts[index] = min(attempts[index], retry, key=lambda attempt: attempt.fault)
        return [
            Recognition("".join(each.pieces).strip(), tuple(each.log_probabilities), language.english, language.rival)
            for each, language in zip(attempts, languages, strict=True)
        ]

    def identify_languages(self, memories: Sequence[Memory]) -> list[Language]:
        """The language of any number of windows, or of parts of them taken with `Memory.excerpt`."""
        batches = (
            Batch(memories[first : first + _BATCH_EXCERPTS]) for first in range(0, len(memories), _BATCH_EXCERPTS)
        )
        return [language for batch in batches for language in self._identify(batch)]

    def _identify(self, batch: Batch) -> list[Language]:
        """Asked without the prompt, which would tilt the answer towards English."""
        languages = []
        for state in self._decoder.start(batch, [self._start]):
            logits = self._decoder.logits(state, self._languages).astype(np.float64)
            odds = np.exp(logits - logits.max())
            languages.append(Language(float(odds[0] / odds.sum()), float(odds[1:].max() / odds.sum())))
        return languages

    def _decode(self, batch: Batch, prompt: list[int], syllables: Sequence[int]) -> list[_Attempt]:
        attempts = [_Attempt(count) for count in syllables]
        running = list(attempts)
        chosen = self._decoder.likeliest(self._decoder.start(batch, prompt), may_end=False)
        while True:
            for row in reversed(range(len(running))):
                token, log_probability = chosen[row]
                if token != self._end:
                    running[row].pieces.append(self._pieces[token])
                    running[row].log_probabilities.append(log_probability)
                if token == self._end or running[row].is_at_limit:
                    batch.drop(row)
                    running[row], chosen[row] = running[-1], chosen[-1]
                    del running[-1], chosen[-1]
            if not running:
                return attempts
            chosen = self._decoder.likeliest(self._decoder.step(batch, [[token] for token, _ in chosen]), may_end=True)
