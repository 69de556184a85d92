"""Changes of microphone, room and line, none of which should change a score."""

import numpy as np
from scipy import signal

from prosody_core.audio.noise import coloured_noise
from prosody_core.audio.recording import SAMPLE_RATE


def resample(samples: np.ndarray, from_rate: int, to_rate: int) -> np.ndarray:
    return np.asarray(signal.resample_poly(samples, to_rate, from_rate), np.float32)


def add_noise(samples: np.ndarray, rng: np.random.Generator, *, snr_db: float, slope: float = 0.0) -> np.ndarray:
    level = np.sqrt(np.mean(samples**2)) * 10 ** (-snr_db / 20)
    return np.asarray(samples + level * coloured_noise(len(samples), rng, slope=slope), np.float32)


def add_babble(samples: np.ndarray, rng: np.random.Generator, *, snr_db: float) -> np.ndarray:
    """A crowd, made of the recording itself played backwards at several speeds."""
    voices = [np.resize(resample(samples[::-1], 20, speed), len(samples)) for speed in (15, 17, 19, 22, 25, 28)]
    crowd = np.sum([np.roll(voice, rng.integers(len(samples))) for voice in voices], axis=0)
    return np.asarray(samples + crowd * (samples.std() / crowd.std() * 10 ** (-snr_db / 20)), np.float32)


def drift(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A speaker who moves towards and away from the microphone."""
    decibels = rng.uniform(-18, 0, len(samples) // SAMPLE_RATE + 2)
    gains = 10 ** (np.interp(np.arange(len(samples)) / SAMPLE_RATE, np.arange(len(decibels)), decibels) / 20)
    return np.asarray(samples * gains, np.float32)


def telephone(samples: np.ndarray, *, low_hz: float = 0.0) -> np.ndarray:
    """Through 8 kHz, 8-bit mu-law and back."""
    narrow = resample(samples, SAMPLE_RATE, 8000)
    if low_hz:
        narrow = signal.sosfilt(signal.butter(4, (low_hz, 3400), "bandpass", fs=8000, output="sos"), narrow)
    levels = np.round(127 * np.log1p(255 * np.abs(narrow).clip(0, 1)) / np.log(256))
    return resample(np.sign(narrow) * np.expm1(levels / 127 * np.log(256)) / 255, 8000, SAMPLE_RATE)[: len(samples)]


def reverberate(samples: np.ndarray, rng: np.random.Generator, *, seconds: float, direct_db: float) -> np.ndarray:
    length = round(seconds * SAMPLE_RATE)
    echo = coloured_noise(length, rng, slope=0.5) * np.logspace(0, -3, length)
    echo[:40] = 0
    echo *= 10 ** (-direct_db / 20) / np.linalg.norm(echo)
    echo[0] = 1
    return np.asarray(signal.fftconvolve(samples, echo)[: len(samples)], np.float32)


def colour(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another microphone: a smooth random frequency response."""
    hertz = (0, 150, 400, 900, 1800, 3200, 5500, 8000)
    taps = signal.firwin2(257, hertz, 10 ** (rng.normal(0, 5, len(hertz)) / 20), fs=SAMPLE_RATE)
    return np.asarray(signal.fftconvolve(samples, taps, "same"), np.float32)


def random_channel(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some mixture of the above, with every event left at its time."""
    if rng.random() < 0.2:
        samples = add_babble(samples, rng, snr_db=rng.uniform(12, 25))
    if rng.random() < 0.35:
        samples = reverberate(samples, rng, seconds=rng.uniform(0.2, 0.7), direct_db=rng.uniform(0, 14))
    if rng.random() < 0.4:
        samples = colour(samples, rng)
    on_the_phone = rng.random() < 0.4
    if rng.random() < (0.3 if on_the_phone else 0.85):
        samples = add_noise(samples, rng, snr_db=rng.uniform(12, 28), slope=rng.choice((0, 0, 1, 2)))
    samples = samples * np.float32(rng.uniform(0.2, 0.9) / np.abs(samples).max())
    return telephone(samples, low_hz=rng.choice((0, 300))) if on_the_phone else samples
