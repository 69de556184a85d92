"""Fetching Whisper, converting it once, and opening the converted files."""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock
from platformdirs import user_cache_path

from prosody_core.errors import InputError

REPOSITORY = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
FILES = ("model.safetensors", "tokenizer.json", "generation_config.json", "preprocessor_config.json")
_CONVERTED = "whisper-base-2"

# Whisper tidies fillers and repeats away unless the text before has some.
_VERBATIM_PROMPT = " Um, well, I, I think, uh, it is, um, okay."


@cache
def converted_folder() -> Path:
    """The folder of ONNX graphs in the user's cache, made on first use."""
    folder = user_cache_path("prosodist", ensure_exists=True) / _CONVERTED
    if not folder.exists():
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    _convert(_published_folder(), Path(scratch, _CONVERTED))
                    Path(scratch, _CONVERTED).rename(folder)
    return folder


def open_session(name: str) -> onnxruntime.InferenceSession:
    """One thread: throughput comes from running a process per core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Memory kept for one input length is of no use for the next.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(converted_folder() / f"{name}.onnx", options, ["CPUExecutionProvider"])


def _published_folder() -> Path:
    named = os.environ.get("PROSODIST_SPEECH_MODEL_DIR")
    if not named:
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(REPOSITORY, revision=REVISION, allow_patterns=list(FILES)))
    if missing := [name for name in FILES if not Path(named, name).is_file()]:
        raise InputError(f"PROSODIST_SPEECH_MODEL_DIR lacks {', '.join(missing)}. Copy them from {REPOSITORY}.")
    return Path(named)


def _convert(source: Path, target: Path) -> None:
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    from prosody_core.speech import graphs

    weights = load_file(source / "model.safetensors")
    if weights["model.encoder.conv1.weight"].shape != (512, 80, 3):
        raise InputError(f"{source} holds another model than {REPOSITORY}, which the scores depend on.")
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    generation = json.loads((source / "generation_config.json").read_bytes())

    # Only English spelling can be aligned, and a smaller vocabulary decodes faster.
    end, suppressed = generation["eos_token_id"], set(generation["suppress_tokens"])
    pieces = dict(enumerate(tokenizer.decode_batch([[token] for token in range(end)])))
    kept = [token for token, piece in pieces.items() if piece.isascii() and piece.strip() and token not in suppressed]
    kept += range(end, generation["no_timestamps_token_id"] + 1)
    vocabulary = {
        "pieces": [pieces.get(token) or tokenizer.id_to_token(token) for token in kept],
        "prompt": [kept.index(token) for token in tokenizer.encode(_VERBATIM_PROMPT, add_special_tokens=False).ids],
        "languages": [kept.index(token) for token in generation["lang_to_id"].values()],
    }

    target.mkdir()
    (target / "vocabulary.json").write_text(json.dumps(vocabulary))
    mel_filters = json.loads((source / "preprocessor_config.json").read_bytes())["mel_filters"]
    np.save(target / "mel_filters.npy", np.array(mel_filters, np.float32))
    (target / "encoder.onnx").write_bytes(graphs.build_encoder(weights))
    (target / "memory.onnx").write_bytes(graphs.build_memory(weights))
    (target / "decoder.onnx").write_bytes(graphs.build_decoder(weights, kept))
