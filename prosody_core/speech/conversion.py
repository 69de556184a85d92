"""Fetching Whisper's published files and converting them to the ones that we run."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from prosody_core.errors import InputError
from prosody_core.speech import graphs

REPOSITORY = "openai/whisper-base"
REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
SHA256 = {
    "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    "generation_config.json": "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
    "preprocessor_config.json": "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666",
}

# Whisper tidies fillers and repeats away unless the text before has some.
VERBATIM_PROMPT = " Um, well, I, I think, uh, it is, um, okay."


def published_folder() -> Path:
    """The operator's copy of the published files if one is named, or else a download."""
    named = os.environ.get("PROSODIST_SPEECH_MODEL_DIR")
    if not named:
        return _download()
    if missing := [name for name in SHA256 if not Path(named, name).is_file()]:
        raise InputError(f"PROSODIST_SPEECH_MODEL_DIR lacks {', '.join(missing)}. Copy them from {REPOSITORY}.")
    # The JSON files may come from any revision, so they need only be whole.
    if wrong := [name for name in _wrong_files(Path(named)) if not _is_json(Path(named, name))]:
        raise InputError(
            f"In PROSODIST_SPEECH_MODEL_DIR, these are damaged or belong to another model: {', '.join(wrong)}. "
            f"Copy them from {REPOSITORY} at revision {REVISION}."
        )
    return Path(named)


def _download() -> Path:
    try:
        folder = Path(snapshot_download(REPOSITORY, revision=REVISION, allow_patterns=list(SHA256)))
        if wrong := _wrong_files(folder):
            snapshot_download(REPOSITORY, revision=REVISION, allow_patterns=wrong, force_download=True)
        if wrong := _wrong_files(folder):
            raise OSError(f"Missing or damaged: {', '.join(wrong)}")
    except Exception as error:  # The hub's client lets through its own errors and those of its HTTP libraries.
        raise InputError(
            f"The speech model {REPOSITORY} could not be downloaded. Connect this machine to huggingface.co once, or "
            f"set PROSODIST_SPEECH_MODEL_DIR to a folder that holds its {', '.join(SHA256)}. "
            f"({type(error).__name__}: {' '.join(str(error).split())})"
        ) from error
    return folder


def _wrong_files(folder: Path) -> list[str]:
    return [
        name for name, digest in SHA256.items() if not (folder / name).is_file() or _sha256(folder / name) != digest
    ]


def _is_json(path: Path) -> bool:
    try:
        return path.suffix == ".json" and bool(json.loads(path.read_bytes()))
    except ValueError:
        return False


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def convert(source: Path, target: Path) -> None:
    """Fill the empty folder `target` from the published files in `source`."""
    weights = load_file(source / "model.safetensors")
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json")).compile()
    generation = json.loads((source / "generation_config.json").read_bytes())

    # Only English spelling can be aligned, and a smaller vocabulary decodes faster.
    end, suppressed = generation["eos_token_id"], set(generation["suppress_tokens"])
    pieces = {token: tokenizer.decode([token]) for token in range(end)}
    kept = [token for token, piece in pieces.items() if piece.isascii() and piece.strip() and token not in suppressed]
    kept += range(end, generation["no_timestamps_token_id"] + 1)
    vocabulary = {
        "pieces": [pieces.get(token) or tokenizer.id_to_token(token) for token in kept],
        "prompt": [kept.index(token) for token in tokenizer.encode(VERBATIM_PROMPT, add_special_tokens=False).ids],
        "languages": [kept.index(token) for token in generation["lang_to_id"].values()],
    }
    (target / "vocabulary.json").write_text(json.dumps(vocabulary))
    embeddings = weights["model.decoder.embed_tokens.weight"][kept]
    np.save(target / "embeddings.npy", embeddings.astype(np.float16))
    mel_filters = json.loads((source / "preprocessor_config.json").read_bytes())["mel_filters"]
    np.save(target / "mel_filters.npy", np.array(mel_filters, np.float32))

    _save(graphs.build_encoder(weights), target / "encoder.onnx")
    _save(graphs.build_memory(weights), target / "memory.onnx")
    _save(graphs.build_decoder(weights), target / "decoder.onnx")
    _save(graphs.build_rough_logits(embeddings[: kept.index(end) + 1]), target / "rough_logits.onnx")


def _save(model: onnx.ModelProto, path: Path) -> None:
    """Weights in a file of their own are mapped into memory when the graph is opened, instead of parsed and copied."""
    onnx.save_model(model, path, save_as_external_data=True, location=f"{path.stem}.weights")
