"""On the drill's PYTHONPATH. It makes the real analysis process hang, crash or wait when a recording's note says so."""

import ctypes
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any


def obey(audio: bytes) -> None:
    gate = Path(os.environ["DRILL_GATE"])
    reached = gate.with_suffix(".reached")
    if audio.endswith(b"hang"):
        ctypes.PyDLL(None).sleep(3600)  # in C, holding the GIL, as Praat would
    elif audio.endswith(b"crash"):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    elif audio.endswith(b"wait") and not reached.exists():
        reached.write_text(str(os.getpid()))
        while gate.exists():
            time.sleep(0.05)


def sabotage() -> None:
    from prosody_core.analysis import answer
    from prosody_core.audio import decode

    real_decode, real_analyse, latest = decode.decode, answer.measure_answer, {}

    def decode_and_remember(audio: bytes) -> Any:
        latest["audio"] = audio
        return real_decode(audio)

    def obey_and_analyse(*arguments: Any, **options: Any) -> Any:
        obey(latest["audio"])
        return real_analyse(*arguments, **options)

    decode.decode, answer.measure_answer = decode_and_remember, obey_and_analyse


if any("prosody_core.worker" in argument for argument in sys.orig_argv):
    sabotage()
