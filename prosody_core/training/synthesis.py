"""Native-sounding speech from Piper's voices."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from prosody_core.training.channels import resample

VOICES = ("ljspeech", "john", "kristin", "norman", "bryce")
BRITISH_VOICE = "cori"


@cache
def _voice(name: str) -> Any:
    from piper import PiperConfig, PiperVoice

    locale, quality = ("en_GB", "high") if name == BRITISH_VOICE else ("en_US", "medium")
    path = f"en/{locale}/{name}/{quality}/{locale}-{name}-{quality}.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(0)
    weights, config = (Path(hf_hub_download("rhasspy/piper-voices", path + suffix)) for suffix in ("", ".json"))
    session = onnxruntime.InferenceSession(weights, options)
    return PiperVoice(config=PiperConfig.from_dict(json.loads(config.read_bytes())), session=session)


def synthesise(text: str, voice: str, *, slowness: float = 1.0, size: float = 1.0) -> np.ndarray:
    """16 kHz samples. A `size` under 1 shrinks the speaker towards a child, at the same pace."""
    from piper import SynthesisConfig

    sentences = list(_voice(voice).synthesize(text, SynthesisConfig(length_scale=slowness / size)))
    rate = sentences[0].sample_rate
    spaced = [np.pad(sentence.audio_float_array, round(0.2 * rate)) for sentence in sentences]
    return 0.5 * resample(np.concatenate(spaced), round(rate / size / 50) * 50, 16_000)
