"""Sounds and analyses whose right answers are known."""

import re
from itertools import pairwise

import numpy as np

from prosody_core.analysis.events.tones import mark_tones
from prosody_core.analysis.types import Analysis, Contour, Pause, Phone, Syllable, Word
from prosody_core.audio.recording import SAMPLE_RATE

WORD_SECONDS = 0.3
PARTICLE_SHAPES = {
    "level": (0, 0),
    "fall": (3, -3),
    "rise": (-3, 4),
    "fall-rise": (3, -1.5, -3, -1.5, 3),
    "rise-fall": (-3, 1.5, 3, 1.5, -3),
    "wave": tuple(3 * np.sin(np.linspace(-np.pi, np.pi, 17))),
}


def melody(semitones, seconds, key_hz=150):
    """Hertz every 10 ms, through evenly spaced points."""
    position = np.linspace(0, len(semitones) - 1, round(seconds * 100))
    return key_hz * 2 ** (np.interp(position, np.arange(len(semitones)), semitones) / 12)


def hum(hz, margin_seconds=0.3):
    """A nasal voice that follows `hz`, and is silent where it is NaN."""
    fine = np.repeat(hz, SAMPLE_RATE // 100)
    phase = 2 * np.pi * np.cumsum(np.nan_to_num(fine)) / SAMPLE_RATE
    voice = sum(np.sin(harmonic * phase) / harmonic**2 for harmonic in range(1, 9))
    gate = np.convolve(np.isfinite(fine), np.hanning(160) / 80, "same")
    return np.pad(0.2 * voice * gate, round(margin_seconds * SAMPLE_RATE)).astype(np.float32)


def spoken(*parts):
    """An analysis of (text, semitones) pairs, with numbers between them for seconds of silence."""
    words, hz, phrase_ends = [], [], []
    for part in parts:
        if not isinstance(part, tuple):
            hz += [np.nan] * round(part * 100)
            continue
        text, semitones = part
        tokens = re.findall(r"([\w'-]+)([,.?!]?)", text.lower())
        for index, (word, mark) in enumerate(tokens):
            start = len(hz) / 100 + index * WORD_SECONDS
            words.append(Word(start, start + WORD_SECONDS, word, mark))
        phrase_ends += [len(words) - 1] if tokens else []
        hz += list(melody(semitones, max(len(tokens), 1) * WORD_SECONDS))
    phones = tuple(Phone(word.start, word.end, "AH1", index) for index, word in enumerate(words))
    pitch, intensity = Contour(np.array(hz)), Contour(np.where(np.isfinite(hz), 70.0, 20.0))
    syllables = [Syllable(phone.start, phone.end, phone) for phone in phones]
    return Analysis(
        len(hz) / 100,
        pitch,
        intensity,
        tuple(words),
        phones,
        tuple(mark_tones(syllables, phones, phrase_ends, pitch, intensity)),
        tuple(Pause(one.end, other.start) for one, other in pairwise(words) if other.start - one.end > 0.15),
    )
