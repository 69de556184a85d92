"""Changes to the delivery itself, each of which should move one subscore, or none."""

from collections.abc import Sequence
from contextlib import suppress

import av
import av.filter
import numpy as np
import parselmouth
from parselmouth.praat import call, run

from prosody_core.analysis.types import Analysis, Contour
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.training import tunes


def flatten_pitch(samples: np.ndarray, analysis: Analysis, *, kept: float = 0.0) -> np.ndarray:
    """Resynthesise with the share `kept` of every excursion from the median pitch."""
    manipulation = _manipulation(samples, analysis)
    tier = call(manipulation, "Extract pitch tier")
    median = float(np.nanmedian(analysis.pitch.values))
    call(tier, "Formula", f"{median} * (self / {median}) ^ {kept}")
    call([tier, manipulation], "Replace pitch tier")
    return _resynthesise(manipulation)


def retune(samples: np.ndarray, analysis: Analysis, pitch: Contour) -> np.ndarray:
    """Resynthesise with another pitch, such as one from `tunes`."""
    manipulation = _manipulation(samples, analysis)
    tier = call("Create PitchTier", "tune", 0, len(samples) / SAMPLE_RATE)
    voiced = np.isfinite(pitch.values)
    for time, hertz in zip(pitch.times[voiced].tolist(), pitch.values[voiced].tolist(), strict=True):
        call(tier, "Add point", time, hertz)
    call([tier, manipulation], "Replace pitch tier")
    return _resynthesise(manipulation)


def invert_tune(samples: np.ndarray, analysis: Analysis) -> np.ndarray:
    return retune(samples, analysis, tunes.inverted(analysis.pitch))


def reverse_tune(samples: np.ndarray, analysis: Analysis) -> np.ndarray:
    return retune(samples, analysis, tunes.backwards(analysis.pitch))


def wobble_tune(samples: np.ndarray, analysis: Analysis, rng: np.random.Generator) -> np.ndarray:
    return retune(samples, analysis, tunes.wobble(analysis.pitch, rng))


def equalise_syllables(samples: np.ndarray, analysis: Analysis) -> np.ndarray:
    """Resynthesise with every syllable as long as their mean, so that pace and pauses stay."""
    mean = np.mean([syllable.duration for syllable in analysis.syllables])
    points = [(0.0, 1.0)]
    for syllable in analysis.syllables:
        stretch = float(np.clip(mean / syllable.duration, 0.34, 3))
        points += [(syllable.start + 1e-4, 1), (syllable.start + 2e-3, stretch)]
        points += [(syllable.end - 2e-3, stretch), (syllable.end - 1e-4, 1)]
    return _retime(samples, analysis, points)


def race(samples: np.ndarray, analysis: Analysis, *, speed: float) -> np.ndarray:
    """Faster, at the same pitch."""
    return _retime(samples, analysis, [(0.0, 1 / speed)])


def speed_up(samples: np.ndarray, *, speed: float) -> np.ndarray:
    """Faster as an audio editor does it, which leaves other traces than Praat."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(speed)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    graph.push(frame)
    graph.push(None)
    pieces = []
    with suppress(av.EOFError):
        while isinstance(piece := graph.pull(), av.AudioFrame):
            pieces.append(piece.to_ndarray()[0])
    return np.concatenate(pieces)


def insert_pauses(
    samples: np.ndarray, analysis: Analysis, rng: np.random.Generator, *, per_word: float = 0.3, seconds: float = 0.7
) -> np.ndarray:
    """Room tone after randomly chosen words."""
    ends = [word.end for word in analysis.words[:-1]]
    chosen = np.sort(rng.choice(ends, min(len(ends), max(1, round(per_word * len(ends)))), replace=False))
    pieces = np.split(samples, (chosen * SAMPLE_RATE).astype(int))
    return join(pieces, [room_tone(samples, rng, seconds=seconds * rng.uniform(0.7, 1.3)) for _ in chosen])


def room_tone(samples: np.ndarray, rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    """Noise with the spectrum and level of the recording's quietest moments."""
    slices = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    quietest = slices[np.argsort(slices.var(axis=1))[: max(1, len(slices) // 10)]]
    spectrum = np.abs(np.fft.rfft(quietest * np.hanning(512))).mean(axis=0)
    length = round(seconds * SAMPLE_RATE)
    shape = np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(512), spectrum)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * shape, length)
    return np.asarray(noise * quietest.std() / (noise.std() + 1e-12), np.float32)


def join(pieces: Sequence[np.ndarray], gaps: Sequence[np.ndarray]) -> np.ndarray:
    """The pieces with a gap between each two, faded so that no join clicks."""
    faded = [
        piece * np.minimum(1, np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1]) / 80) for piece in pieces
    ]
    return np.concatenate(
        [faded[0], *(part for pair in zip(gaps, faded[1:], strict=True) for part in pair)], dtype=np.float32
    )


def _manipulation(samples: np.ndarray, analysis: Analysis) -> parselmouth.Data:
    low, high = np.nanpercentile(analysis.pitch.values, (25, 75))
    return call(
        parselmouth.Sound(samples.astype(float), SAMPLE_RATE), "To Manipulation", 0.01, max(60, 0.65 * low), 2 * high
    )


def _retime(samples: np.ndarray, analysis: Analysis, points: Sequence[tuple[float, float]]) -> np.ndarray:
    manipulation = _manipulation(samples, analysis)
    tier = call(manipulation, "Extract duration tier")
    for time, stretch in points:
        call(tier, "Add point", time, stretch)
    call([tier, manipulation], "Replace duration tier")
    return _resynthesise(manipulation)


def _resynthesise(manipulation: parselmouth.Data) -> np.ndarray:
    run("random_initializeWithSeedUnsafelyButPredictably (1)")  # Praat cuts voiceless sound into random pieces.
    return np.asarray(call(manipulation, "Get resynthesis (overlap-add)").values[0], np.float32)
