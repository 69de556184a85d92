"""The converted speech model in the user's cache: checking it, making it when need be, and opening it."""

import json
import tempfile
import zlib
from functools import cache
from pathlib import Path

import onnxruntime
from filelock import FileLock
from platformdirs import user_cache_path

# Give this a new number whenever the converted files change, as several releases may share one cache.
_CONVERTED = "whisper-base-4"
_CHECKSUMS = "checksums.json"
_READ_BYTES = 2**18


@cache
def converted_folder() -> Path:
    """The folder of ONNX graphs, made on first use and again if any file in it is missing or damaged."""
    folder = user_cache_path("prosodist", ensure_exists=True) / _CONVERTED
    if not _is_whole(folder):
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                _rebuild(folder)
    return folder


def open_session(name: str) -> onnxruntime.InferenceSession:
    """One thread: throughput comes from running a process per core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The graphs are written in their final form, so looking for rewrites would only delay the start.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Memory kept for one input length is of no use for the next.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(converted_folder() / f"{name}.onnx", options, ["CPUExecutionProvider"])


def _is_whole(folder: Path) -> bool:
    try:
        recorded = json.loads((folder / _CHECKSUMS).read_bytes())
        return bool(recorded) and all(_crc32(folder / name) == checksum for name, checksum in dict(recorded).items())
    except OSError, ValueError, TypeError:
        return False


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_READ_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _rebuild(folder: Path) -> None:
    # The libraries that download and convert take half a second to import, and are needed only once.
    from prosody_core.speech.conversion import convert, published_folder

    source = published_folder()
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        fresh = Path(scratch, "fresh")
        fresh.mkdir()
        convert(source, fresh)
        (fresh / _CHECKSUMS).write_text(json.dumps({path.name: _crc32(path) for path in sorted(fresh.iterdir())}))
        if folder.exists():
            folder.rename(Path(scratch, "damaged"))
        fresh.rename(folder)
