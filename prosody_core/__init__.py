"""Scores the delivery of spoken English.

>>> import prosody_core
>>> result = prosody_core.score_file("answer.webm")  # doctest: +SKIP
>>> print(result.scores)  # doctest: +SKIP
"""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prosody_core.pipeline import score_file

__all__ = ["score_file"]

# Otherwise ONNX Runtime keeps a device id and reports to its maker. It reads this once, as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Lazy, so that a process which only reads results never loads the speech libraries.
    if name in __all__:
        from prosody_core import pipeline

        return getattr(pipeline, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
