"""The pipeline that a user would assemble: faster-whisper's words and times, and Praat's pitch and intensity.

usage: python peer.py MODEL convert REPOSITORY REVISION, and then python peer.py MODEL transcribe FILE...
It runs in an environment of its own, and imports nothing of Prosodist's.
"""

import json
import sys
import tempfile
from pathlib import Path


def convert(converted: Path, repository: str, revision: str) -> None:
    from ctranslate2.converters import TransformersConverter  # Here, so that the timed process does not pay for it.

    converter = TransformersConverter(repository, revision=revision, copy_files=["tokenizer.json"])
    with tempfile.TemporaryDirectory(dir=converted.parent) as scratch:
        Path(converter.convert(f"{scratch}/model", quantization="int8")).rename(converted)


def transcribe(converted: Path, *paths: str) -> None:
    # CTranslate2 imports these if they are installed, which takes seconds, but needs them only to convert.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))

    import parselmouth
    from faster_whisper import WhisperModel, decode_audio

    model = WhisperModel(str(converted), device="cpu", compute_type="int8", cpu_threads=1)
    for path in paths:
        samples = decode_audio(path)
        # Naming the language, and never decoding again at a higher temperature, both make it quicker.
        segments, _ = model.transcribe(samples, language="en", beam_size=1, temperature=0, word_timestamps=True)
        words = [(word.word, word.start, word.end) for segment in segments for word in segment.words]
        sound = parselmouth.Sound(samples, 16_000)
        contours = {"pitch": sound.to_pitch().n_frames, "intensity": sound.to_intensity().n_frames}
        print(json.dumps({"words": words, "frames": contours}))


if __name__ == "__main__":
    {"convert": convert, "transcribe": transcribe}[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
