"""Our graphs against the transformers library's Whisper, in floats and padded to 30 s. See `make_reference.py`."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from prosody_core.analysis.recognition import load_speech_model
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.speech.decoder import Batch, Decoder
from prosody_core.speech.encoder import log_mel
from prosody_core.speech.weights import converted_folder, open_session

REFERENCE = Path(__file__).with_name("reference.npz")
KEPT_FRAMES = np.arange(20, 300, 40)


def read_opening():
    return decode((files("prosody_core") / "data" / "sample.opus").read_bytes()).samples[: 6 * SAMPLE_RATE]


@pytest.fixture(scope="module")
def reference():
    with np.load(REFERENCE) as stored:
        return dict(stored)


@pytest.fixture(scope="module")
def fully_padded():
    mel = log_mel(read_opening(), np.load(converted_folder() / "mel_filters.npy"), rows=3000)
    return open_session("encoder").run(None, {"mel": mel, "positions": np.arange(1500)})


@pytest.fixture(scope="module")
def token_of():
    pieces = json.loads((converted_folder() / "vocabulary.json").read_bytes())["pieces"]
    return {piece: token for token, piece in enumerate(pieces)}


def error_by_layer(layers, reference):
    """The root mean square, in standard deviations of a frame."""
    return np.sqrt(((layers[KEPT_FRAMES] - reference["layers"]) ** 2).mean(axis=(0, 2)))


def test_the_encoders_layers_differ_only_by_rounding(fully_padded, reference):
    np.testing.assert_array_less(error_by_layer(np.stack(fully_padded[:-1], axis=1), reference), [0.02, *[0.1] * 5])


def test_short_padding_keeps_the_layers_close(reference):
    encoder, _, _ = load_speech_model()
    np.testing.assert_array_less(error_by_layer(encoder.encode(read_opening()).layers, reference), 0.3)


def test_the_decoder_gives_the_same_tokens_and_rivals(fully_padded, reference, token_of):
    decoder = Decoder()
    batch = Batch([decoder.project(fully_padded[-1])])
    languages = decoder.logits(
        decoder.start(batch, [token_of["<|startoftranscript|>"]]), [token_of[name] for name in reference["languages"]]
    )
    assert np.std(languages - reference["language_logits"]) < 0.2

    state, errors = decoder.start(batch, [token_of[piece] for piece in reference["prompt"]]), []
    for pieces, expected in zip(reference["pieces"], reference["log_probabilities"], strict=True):
        kept = [piece in token_of for piece in pieces]
        tokens = [token_of[piece] for piece in pieces[kept]]
        ((token, log_probability),) = decoder.likeliest(state, may_end=True)
        assert token in tokens and expected[kept][tokens.index(token)] > expected[0] - 0.3
        logits = decoder.logits(state[0], tokens)
        errors += list(logits - logits.max() + log_probability - expected[kept])
        state = decoder.step(batch, [tokens[:1]])
    # Rounding to bytes moves the log probabilities of the five likeliest tokens by about 0.2.
    assert np.median(np.abs(errors)) < 0.3
    assert np.mean(np.abs(errors)) < 0.5
