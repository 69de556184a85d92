"""Any upload in a form that every browser can play and seek. It is the sound that the analysis heard.

Nothing is kept, so there is no copy for an erasure to miss.
"""

import io
import wave
from typing import IO

import numpy as np

from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.worker import WorkerPool

DECODERS = 2
TIME_LIMIT_SECONDS = 120

# Codecs are native code, and must not be able to hang or crash the web server.
_decoders = WorkerPool(DECODERS)


def playable(upload: IO[bytes]) -> bytes:
    """As WAV. Raises `UnscorableError` for audio that cannot be decoded, and `WorkerError` if the decoder dies."""
    with _decoders.borrow() as worker:
        return worker.run(_to_wav, upload.read(), seconds=TIME_LIMIT_SECONDS)


def compact(upload: IO[bytes], seconds: float) -> bytes:
    """Like `playable`, but left compressed where that is possible. `seconds` is the analysis's duration."""
    with _decoders.borrow() as worker:
        return worker.run(_to_compact, upload.read(), seconds, seconds=TIME_LIMIT_SECONDS)


# These two run in a decoder's process. Their imports load the codecs, which the web server never does.


def _to_compact(upload: bytes, seconds: float) -> bytes:
    from prosody_core.audio.repack import repack  # Only the child process loads the codecs.

    return repack(upload, seconds) or _to_wav(upload)


def _to_wav(upload: bytes) -> bytes:
    from prosody_core.audio.decode import decode  # As above.

    samples = np.clip(decode(upload).samples, -1, 1)
    samples *= 32767
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.astype(np.int16).data)
    return buffer.getvalue()
