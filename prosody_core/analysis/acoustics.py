"""The costly half of the analysis: Praat, and one pass of the speech model over each window."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from prosody_core.analysis.signal.copies import find_copied_sound
from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.signal.windows import measure_signal, plan_windows
from prosody_core.analysis.types import Contour, EncoderFrames, Span
from prosody_core.audio.recording import Recording
from prosody_core.errors import Notice
from prosody_core.speech.encoder import LAYERS, WIDTH, Encoder
from prosody_core.speech.phone_head import PhoneHead, PhoneScores, find_vowels
from prosody_core.speech.recogniser import BATCH_WINDOWS, Recogniser, Recognition


@dataclass(frozen=True, eq=False)
class Window:
    steps: np.ndarray
    """The 10 ms steps of the recording that it is made of."""
    phones: PhoneScores
    recognition: Recognition


@dataclass(frozen=True, eq=False)
class Acoustics:
    duration: float
    clipped_share: float
    flags: tuple[Notice, ...]
    gain: float
    pitch: Contour
    intensity: Contour
    windows: tuple[Window, ...]
    frames: EncoderFrames
    copies: tuple[Span, ...]


@cache
def load_speech_model() -> tuple[Encoder, PhoneHead, Recogniser]:
    return Encoder(), PhoneHead(), Recogniser()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def measure_acoustics(recording: Recording) -> Acoustics:
    # On more threads sums would be ordered differently, and the other workers would lose their cores.
    with _thread_pools().limit(limits=1):
        return _measure(recording)


def _measure(recording: Recording) -> Acoustics:
    signal = measure_signal(recording.samples)
    copies = find_copied_sound(signal)
    # What comes before a copy is then heard just as it would be without it.
    plan = plan_windows(signal, breaks=[copy.start for copy in copies if copy.duration > 1])
    steps = np.concatenate([np.empty(0, int), *plan])
    vectors = np.empty((len(steps) // 2, len(LAYERS) - 1, WIDTH), np.float16)
    windows: list[Window] = []
    filled = 0
    for first in range(0, len(plan), BATCH_WINDOWS):
        encoder, head, recogniser = load_speech_model()
        batch, phones, memories = plan[first : first + BATCH_WINDOWS], [], []
        for window_steps in batch:
            encoded = encoder.encode(signal.excerpt(window_steps))
            vectors[filled : filled + len(encoded.layers)] = encoded.layers[:, 1:]
            filled += len(encoded.layers)
            phones.append(head.classify(encoded.layers))
            memories.append(recogniser.project(encoded.output))
        syllables = [len(find_vowels(scores.any_accent)) for scores in phones]
        windows += map(Window, batch, phones, recogniser.recognise(memories, syllables=syllables))
    return Acoustics(
        recording.duration,
        recording.clipped_share,
        recording.flags,
        signal.gain,
        signal.pitch,
        signal.intensity,
        tuple(windows),
        EncoderFrames((steps[::2] + 1) * STEP_SECONDS, vectors),
        copies,
    )
