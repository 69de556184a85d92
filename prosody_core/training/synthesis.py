"""Native-sounding speech from Piper's voices, all of which were trained on public-domain recordings."""

import json
from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from prosody_core.training.channels import resample

VOICES = ("ljspeech", "john", "kristin", "norman", "bryce")


@cache
def _voice(name: str) -> Any:
    from piper import PiperConfig, PiperVoice

    path = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(0)
    with open(hf_hub_download("rhasspy/piper-voices", f"{path}.json"), "rb") as config:
        return PiperVoice(
            config=PiperConfig.from_dict(json.load(config)),
            session=onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", path), options),
        )


def synthesise(text: str, voice: str, *, slowness: float = 1.0, size: float = 1.0) -> np.ndarray:
    """16 kHz samples. A `size` under 1 shrinks the speaker towards a child, at the same pace."""
    from piper import SynthesisConfig

    sentences = list(_voice(voice).synthesize(text, SynthesisConfig(length_scale=slowness / size)))
    rate = sentences[0].sample_rate
    spaced = [np.pad(sentence.audio_float_array, round(0.2 * rate)) for sentence in sentences]
    return 0.5 * resample(np.concatenate(spaced), round(rate / size / 50) * 50, 16_000)
