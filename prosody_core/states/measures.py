"""The utterance features of Liscombe, Hoque, and Pon-Barry and Nelakurthi. NaN where one cannot be measured."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import parselmouth
from parselmouth.praat import call

from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import Contour, semitones
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.states.utterances import Utterance

END_SECONDS = 0.2
EDGE_SEMITONES = 1.0
"""A run of rising or falling pitch is an edge if it covers at least this much."""
SHORTEST_SOUND_SECONDS = 0.1
LONGEST_SOUND_SECONDS = 30
"""The voice is measured on no more than this, which bounds Praat's memory."""
PITCH_PERCENTILES = (2, 98)
"""Pitch is clipped to these, which removes the tracker's glitches."""
FORMANT_CEILING_HZ = 5500
"""A fixed ceiling keeps a raised voice from moving its own formants."""
TILT_BANDS_HZ = (50, 1000, 1000, 4000)
AMPLITUDE_FACTOR = 1.6
PERIOD_LIMITS = (0, 0, 0.0001, 0.02, 1.3)
"""Praat's standard arguments for jitter and shimmer."""

_STATISTICS: dict[str, Callable] = {
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "median": np.median,
    "sd": np.std,
    "range": np.ptp,
}


def measure_utterance(utterance: Utterance, recording: Recording) -> dict[str, float]:
    """The same names for every utterance. The first word of a name is its family of cues."""
    return _pitch(utterance.pitch) | _loudness(utterance) | _timing(utterance) | _voice(utterance, recording)


def tune(pitch: Contour) -> np.ndarray:
    """Semitones above 100 Hz from the first voiced frame to the last, with gaps filled and lightly smoothed."""
    voiced = np.flatnonzero(np.isfinite(pitch.values))
    if len(voiced) == 0:
        return np.empty(0)
    filled = np.interp(np.arange(voiced[0] - 2, voiced[-1] + 3), voiced, semitones(pitch.values[voiced]))
    return np.median(np.lib.stride_tricks.sliding_window_view(filled, 5), axis=1)


def _summary(prefix: str, values: np.ndarray, *statistics: str) -> dict[str, float]:
    values = values[np.isfinite(values)]
    return {
        f"{prefix}_{name}": float(_STATISTICS[name](values)) if len(values) else np.nan
        for name in statistics or _STATISTICS
    }


def _mean(values: np.ndarray) -> float:
    return _summary("", values, "mean")["_mean"]


def _trend(values: np.ndarray, step: float, degree: int = 1) -> float:
    """The leading coefficient of a polynomial in seconds."""
    known = np.flatnonzero(np.isfinite(values))
    return float(np.polyfit(known * step, values[known], degree)[0]) if len(known) > degree + 1 else np.nan


def _pitch(pitch: Contour) -> dict[str, float]:
    heights, smooth = semitones(pitch.values), tune(pitch)
    if len(smooth):
        heights = heights.clip(*np.nanpercentile(heights, PITCH_PERCENTILES))
    ending = smooth[-round(END_SECONDS / pitch.step) :]
    changes = np.diff(heights)[np.isfinite(np.diff(heights))]
    measures = _summary("pitch", heights) | _summary("pitch_end", ending, "min", "max", "mean", "sd")
    measures |= {
        "pitch_slope": _trend(heights, pitch.step),
        "pitch_curve": _trend(heights, pitch.step, 2),
        "pitch_speed": _mean(np.abs(changes)) / pitch.step,
        "pitch_rising_share": _mean(changes > 0),
        "pitch_end_change": _mean(ending[-1:] - ending[:1]),
        "pitch_end_slope": _trend(ending, pitch.step),
        "pitch_end_rising_share": _mean(np.diff(ending) > 0),
        "pitch_end_height": _mean(ending) - measures["pitch_median"],
    }
    for name, sign in (("rise", 1), ("fall", -1)):
        sizes = np.array([abs(smooth[last] - smooth[first]) for first, last in find_runs(sign * np.diff(smooth) > 0)])
        sizes = sizes[sizes >= EDGE_SEMITONES]
        measures |= {f"pitch_{name}_count": len(sizes)} | _summary(f"pitch_{name}", sizes, "mean", "max")
    return measures


def _loudness(utterance: Utterance) -> dict[str, float]:
    step = utterance.analysis.intensity.step
    decibels = utterance.analysis.intensity.between(utterance.start, utterance.end)
    ending = _mean(decibels[-round(END_SECONDS / step) :])
    return _summary("loudness", decibels) | {
        "loudness_slope": _trend(decibels, step),
        "loudness_speed": _mean(np.abs(np.diff(decibels))) / step,
        "loudness_end_mean": ending,
        "loudness_end_change": ending - _mean(decibels),
    }


def _timing(utterance: Utterance) -> dict[str, float]:
    pauses = np.array([pause.duration for pause in utterance.within(utterance.analysis.pauses)])
    voiced, step = np.isfinite(utterance.pitch.values), utterance.pitch.step
    runs = np.reshape(find_runs(voiced), (-1, 2)) * step
    speaking = max(utterance.duration - pauses.sum(), step)
    return {
        "timing_seconds": utterance.duration,
        "timing_pause_count": len(pauses),
        "timing_pause_total": pauses.sum(),
        **_summary("timing_pause", pauses, "mean", "max"),
        "timing_phonation_share": speaking / utterance.duration,
        "timing_voiced_share": min(voiced.sum() * step / speaking, 1),
        "timing_voiced_runs_per_second": len(runs) / speaking,
        **_summary("timing_voiced_run", np.diff(runs).ravel(), "mean", "sd"),
        "timing_voice_break_count": max(len(runs) - 1, 0),
        "timing_voice_break_mean": _mean(runs[1:, 0] - runs[:-1, 1]),
    }


def _voice(utterance: Utterance, recording: Recording) -> dict[str, float]:
    utterance = replace(utterance, end=min(utterance.end, utterance.start + LONGEST_SOUND_SECONDS))
    voiced = np.isfinite(utterance.pitch.values)
    samples = recording.samples[round(utterance.start * SAMPLE_RATE) : round(utterance.end * SAMPLE_RATE)]
    formants = np.full((3, 2, 1), np.nan)
    jitter = shimmer = tilt = np.nan
    if voiced.any() and len(samples) >= SHORTEST_SOUND_SECONDS * SAMPLE_RATE:
        sound, hz = parselmouth.Sound(samples, SAMPLE_RATE), utterance.pitch.values[voiced].tolist()
        tracks = sound.to_formant_burg(time_step=0.02, maximum_formant=FORMANT_CEILING_HZ)
        times = utterance.pitch.times[voiced][::2]
        readers = (tracks.get_value_at_time, tracks.get_bandwidth_at_time)
        formants = np.array([[[read(number, time) for time in times] for read in readers] for number in (1, 2, 3)])
        pulses = call(sound, "To PointProcess (periodic, cc)", max(0.8 * min(hz), 50), max(1.2 * max(hz), 100))
        jitter = call(pulses, "Get jitter (local)", *PERIOD_LIMITS)
        shimmer = call([sound, pulses], "Get shimmer (local)", *PERIOD_LIMITS, AMPLITUDE_FACTOR)
        tilt = sound.to_spectrum().get_band_energy_difference(*TILT_BANDS_HZ)
    measures = {"voice_jitter": jitter, "voice_shimmer": shimmer, "voice_tilt": tilt}
    for number, (frequencies, bandwidths) in enumerate(formants, start=1):
        measures |= _summary(f"voice_f{number}", frequencies, "mean", "sd")
        measures[f"voice_f{number}_bandwidth"] = _mean(bandwidths)
    for number in (2, 3):
        measures[f"voice_f{number}_over_f1"] = measures[f"voice_f{number}_mean"] / measures["voice_f1_mean"]
    return measures
