"""The pipeline that a user would assemble: faster-whisper's words and times, and Praat's pitch and intensity.

usage: python -m benchmarks.speed.peer [FILE...]. The first run converts the model.
"""

import json
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

CONVERTED = user_cache_path("prosodist") / "benchmark-peer-whisper-base-int8"


def convert() -> None:
    # Imported here so that the timed process does not pay for them.
    from ctranslate2.converters import TransformersConverter

    from prosody_core.speech.conversion import REPOSITORY, REVISION

    CONVERTED.parent.mkdir(parents=True, exist_ok=True)
    converter = TransformersConverter(REPOSITORY, revision=REVISION, copy_files=["tokenizer.json"])
    with tempfile.TemporaryDirectory(dir=CONVERTED.parent) as scratch:
        Path(converter.convert(f"{scratch}/model", quantization="int8")).rename(CONVERTED)


def transcribe(paths: list[str]) -> None:
    # CTranslate2 imports these if they are installed, which takes seconds, but needs them only to convert.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))

    import parselmouth
    from faster_whisper import WhisperModel, decode_audio

    model = WhisperModel(str(CONVERTED), device="cpu", compute_type="int8", cpu_threads=1)
    for path in paths:
        samples = decode_audio(path)
        # Naming the language, and never decoding again at a higher temperature, both make it quicker.
        segments, _ = model.transcribe(samples, language="en", beam_size=1, temperature=0, word_timestamps=True)
        words = [(word.word, word.start, word.end) for segment in segments for word in segment.words]
        sound = parselmouth.Sound(samples, 16_000)
        contours = {"pitch": sound.to_pitch().n_frames, "intensity": sound.to_intensity().n_frames}
        print(json.dumps({"words": words, "frames": contours}))


if __name__ == "__main__":
    if sys.argv[1:]:
        transcribe(sys.argv[1:])
    elif not CONVERTED.exists():
        convert()
