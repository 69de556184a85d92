"""Recordings of a given length, made from others."""

import io
import wave
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import numpy as np

from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE

SAMPLE = Path(str(files("prosody_core") / "data" / "sample.opus"))


def joined_wav(paths: Iterable[Path], seconds: float, *, skip: float = 0) -> bytes:
    """A stretch of the recordings played one after another."""
    parts: list[np.ndarray] = []
    wanted, remaining = round((skip + seconds) * SAMPLE_RATE), iter(paths)
    while sum(map(len, parts)) < wanted:
        if (path := next(remaining, None)) is None:
            raise ValueError(f"The recordings hold less than {skip + seconds:g} s.")
        parts.append(decode(path).samples)
    return to_wav(np.concatenate(parts)[round(skip * SAMPLE_RATE) : wanted])


def to_wav(samples: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def with_note(wav: bytes, note: bytes) -> bytes:
    """The same sound in another file, which ends with `note` in a chunk that decoders skip."""
    note = note.rjust(len(note) + len(note) % 2)
    body = wav[8:] + b"JUNK" + len(note).to_bytes(4, "little") + note
    return b"RIFF" + len(body).to_bytes(4, "little") + body
