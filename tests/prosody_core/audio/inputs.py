"""A short test sound, and the files that are made from it."""

import struct
from functools import cache

import numpy as np
import pytest

from prosody_core.audio.decode import decode
from prosody_core.errors import UnscorableError
from tests.audio_files import FORMATS

SECONDS = 4
TIMES = np.arange(SECONDS * 16_000) / 16_000
SOUND = (0.3 * np.sin(2 * np.pi * (200 + 100 * TIMES) * TIMES) * np.sin(np.pi * TIMES * 3) ** 2).astype(np.float32)
SOUND[-1600:] = 0
SOUND += np.random.default_rng(0).normal(0, 0.003, len(SOUND)).astype(np.float32)


@cache
def saved(name):
    return FORMATS[name](SOUND)


def refusal(data):
    with pytest.raises(UnscorableError) as caught:
        decode(data)
    return caught.value.reason


def wav(body, *, size=None, rate=16_000, channels=1, floats=False):
    width = 4 if floats else 2
    form = struct.pack(
        "<HHIIHH", 3 if floats else 1, channels, rate, rate * width * channels, width * channels, width * 8
    )
    size = len(body) if size is None else size
    return b"RIFF%bWAVEfmt \x10\0\0\0%bdata%b%b" % (
        struct.pack("<I", min(size + 36, 2**32 - 1)), form, struct.pack("<I", size), body,
    )  # fmt: skip


PCM = (SOUND * 32767).astype("<i2").tobytes()
