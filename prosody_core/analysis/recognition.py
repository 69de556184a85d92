"""The costly half of the analysis: Praat, and one pass of the speech model over each window."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from prosody_core.analysis.acoustics import Acoustics, PhraseLanguage, Window
from prosody_core.analysis.signal.copies import find_copied_sound
from prosody_core.analysis.signal.muting import mute
from prosody_core.analysis.signal.pitch import STEP_SAMPLES, STEP_SECONDS
from prosody_core.analysis.signal.windows import Signal, measure_signal, plan_windows
from prosody_core.analysis.spans import total_seconds
from prosody_core.analysis.speakers.network import classify_speakers, frame_cues, project
from prosody_core.analysis.types import FRAME_LEVEL, EncoderFrames, Ignored, Span
from prosody_core.analysis.words.doubts import doubtful_phrases, misheard_seconds, misheard_stretch
from prosody_core.audio.recording import Recording
from prosody_core.speech.decoder import Memory
from prosody_core.speech.encoder import LAYERS, WIDTH, Encoder
from prosody_core.speech.phone_head import PhoneHead, find_vowels
from prosody_core.speech.recogniser import BATCH_WINDOWS, Recogniser, Recognition

_WORTHWHILE_COPY_SECONDS = 1
_SHORTEST_WINDOW_TO_RETRY_SECONDS = 7
_LANGUAGE_MARGIN_STEPS = 10
_NOT_YET_RECOGNISED = Recognition("", (), english=np.nan, rival=np.nan)


@cache
def load_speech_model() -> tuple[Encoder, PhoneHead, Recogniser]:
    return Encoder(), PhoneHead(), Recogniser()


class Measuring:
    """One pass over a recording, with the `ignored` stretches muted. They are in order, and apart.

    The words cost a third of the time, and are not needed to find that the recording must be measured again. So they
    are recognised only when they are asked for, or when a whole batch of windows is waiting in memory.
    """

    def __init__(self, recording: Recording, ignored: Sequence[Ignored] = ()) -> None:
        signal = measure_signal(mute(recording.samples, ignored))
        copies = find_copied_sound(signal)
        # What comes before a copy is then heard just as it would be without it.
        breaks = [copy.start for copy in copies if copy.duration > _WORTHWHILE_COPY_SECONDS]
        plan = plan_windows(signal, breaks=breaks, skipped=[each for each in ignored if each.kind == "lost_audio"])
        # Each window's sound is let go once it is used, so a long recording's muted copy goes as its frames come.
        sounds = deque(map(signal.excerpt, plan))
        self._signal = signal = replace(signal, samples=np.empty(0))
        steps = np.concatenate([np.empty(0, int), *plan])
        levels = np.empty((len(steps) // 2, len(LAYERS) - 1, WIDTH), np.int8)
        self._windows: list[Window] = []
        # The sound and the encoder's output for each of the last windows, which have no words yet.
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        projected = []
        filled = 0
        for window_steps in plan:
            if len(self._waiting) == BATCH_WINDOWS:
                self._recognise_waiting()
            encoder, head, _ = load_speech_model()
            encoded = encoder.encode(sound := sounds.popleft())
            levels[filled : filled + len(encoded.layers)] = np.rint(encoded.layers[:, 1:] / FRAME_LEVEL)
            filled += len(encoded.layers)
            projected.append(project(encoded.layers))
            self._windows.append(Window(window_steps, head.classify(encoded.layers), _NOT_YET_RECOGNISED))
            self._waiting.append((sound, encoded.output))
            del encoded  # Its layers would add to the peak of memory, which comes within the next window's encoding.
        self.before_words = Acoustics(
            recording.duration,
            recording.clipped_share,
            recording.flags,
            signal.gain,
            signal.pitch,
            signal.intensity,
            tuple(self._windows),
            EncoderFrames((steps[::2] + 1) * STEP_SECONDS, levels),
            copies,
            classify_speakers(projected, frame_cues(signal, steps)) if plan else None,
            tuple(ignored),
        )

    @cached_property
    def with_words(self) -> Acoustics:
        self._recognise_waiting()
        return replace(self.before_words, windows=tuple(self._windows))

    def _recognise_waiting(self) -> None:
        if not self._waiting:
            return
        recogniser = load_speech_model()[2]
        sounds = [sound for sound, _ in self._waiting]
        memories = [recogniser.project(output) for _, output in self._waiting]
        self._waiting.clear()
        self._windows, windows = self._windows[: -len(memories)], self._windows[-len(memories) :]
        syllables = [len(find_vowels(window.phones.any_accent)) for window in windows]
        recognitions = recogniser.recognise(memories, syllables=syllables)
        for window, sound, recognition, memory in zip(windows, sounds, recognitions, memories, strict=True):
            spoken = window.align(recognition.text, self._signal.pitch, self._signal.intensity)
            window = _with_second_attempt(self._signal, replace(window, recognition=recognition, spoken=spoken), sound)
            self._windows.append(replace(window, languages=_identify_languages(window, memory)))


def _with_second_attempt(signal: Signal, window: Window, sound: np.ndarray) -> Window:
    """In a long window the recogniser may loop or skip a sentence. It seldom does when given that stretch alone."""
    stretch = misheard_stretch(window.spoken)
    if stretch is None or len(window.steps) * STEP_SECONDS < _SHORTEST_WINDOW_TO_RETRY_SECONDS:
        return window
    before, inside, after = window.spoken[: stretch.start], window.spoken[stretch], window.spoken[stretch.stop :]
    rows = _rows(window, Span(before[-1].end if before else -np.inf, after[0].start if after else np.inf))
    if rows == slice(0, len(window.steps)):
        return window
    encoder, _, recogniser = load_speech_model()
    steps = sound.reshape(-1, STEP_SAMPLES)[rows]
    memory = recogniser.project(encoder.encode(steps[: len(steps) // 2 * 2].ravel()).output)
    (recognition,) = recogniser.recognise([memory], syllables=[len(find_vowels(window.phones.any_accent[rows]))])
    again = window.align(recognition.text, signal.pitch, signal.intensity, rows)
    is_better = misheard_seconds(again) < misheard_seconds(inside) and total_seconds(again) > total_seconds(inside) / 2
    return replace(window, spoken=(*before, *again, *after)) if is_better else window


def _identify_languages(window: Window, memory: Memory) -> tuple[PhraseLanguage, ...]:
    phrases = doubtful_phrases(window.spoken)
    rows = [_rows(window, phrase) for phrase in phrases]
    frames = (
        slice(max(each.start - _LANGUAGE_MARGIN_STEPS, 0) // 2, (each.stop + _LANGUAGE_MARGIN_STEPS) // 2)
        for each in rows
    )
    languages = load_speech_model()[2].identify_languages([memory.excerpt(each) for each in frames])
    pairs = zip(phrases, languages, strict=True)
    return tuple(
        PhraseLanguage(phrase.start, phrase.end, float(np.log((each.rival + 1e-5) / (each.english + 1e-5))))
        for phrase, each in pairs
    )


def _rows(window: Window, span: Span) -> slice:
    return slice(*np.searchsorted((window.steps + 0.5) * STEP_SECONDS, (span.start, span.end)).tolist())
