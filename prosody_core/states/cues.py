"""What a classifier is told about an utterance: the prosodic, lexical and encoder feature sets."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import EncoderFrames, FreshAnalysis
from prosody_core.states import momel
from prosody_core.states.classifier import Cues
from prosody_core.states.intsint import code_targets
from prosody_core.states.measures import measure_utterance, tune
from prosody_core.states.utterances import Utterance

ENCODER_LAYERS = 2
"""The lowest layers keep the voice; higher ones keep the words, and only dilute it."""
SHAPE_POINTS = 10
EDGE_SECONDS = 0.4
SECONDS_BEFORE_END = (0.03, 0.08, 0.15, 0.25, 0.35, 0.5)


def gather_cues(
    utterance: Utterance, measures: dict[str, float], frames: EncoderFrames, *, text: str = "", role: str = ""
) -> Cues:
    """`text` stands in for the recognised words."""
    marks = _tone_marks(utterance) | _word_marks(text or utterance.text)
    if role:
        marks.add(f"context:role={role.casefold()}")
    return Cues(measures | _shape(utterance), frozenset(marks), _pooled_frames(utterance, frames))


def cues_of_span(
    utterances: Sequence[Utterance], fresh: FreshAnalysis, span: tuple[float, float] | None, *, text: str, role: str
) -> Cues | None:
    """The cues of the speech within `span`, or within the whole recording; None if there is none."""
    start, end = span or (0, fresh.recording.duration)
    inside = [one for one in utterances if one.end > start and one.start < end]
    if not inside:
        return None
    utterance = Utterance(max(start, inside[0].start), min(end, inside[-1].end), inside[0].analysis)
    return gather_cues(utterance, measure_utterance(utterance, fresh.recording), fresh.frames, text=text, role=role)


def _shape(utterance: Utterance) -> dict[str, float]:
    """The course of the pitch and the loudness, which the summary measures flatten."""
    step = utterance.pitch.step
    contours = (tune(utterance.pitch), utterance.analysis.intensity.between(utterance.start, utterance.end))
    semitones, decibels = (values if len(values) else np.array([np.nan]) for values in contours)
    edge, known = round(EDGE_SECONDS / step), 1 if np.isfinite(semitones[0]) else np.nan
    shape = {
        "pitch_peak_position": known * semitones.argmax() / len(semitones),
        "pitch_dip_position": known * semitones.argmin() / len(semitones),
        "pitch_early_peak": semitones[:edge].max(),
        "pitch_late_peak": semitones[-edge:].max(),
        "pitch_late_rise": semitones[-1] - semitones[-edge:].min(),
    }
    shape |= {f"pitch_level_{index}": level for index, level in enumerate(_resampled(semitones), start=1)}
    for family, values in (("pitch", semitones - np.median(semitones)), ("loudness", decibels - np.median(decibels))):
        shape |= {f"{family}_part_{index}": part for index, part in enumerate(_resampled(values), start=1)}
        for seconds in SECONDS_BEFORE_END:
            shape[f"{family}_{seconds * 1000:.0f}ms_before_end"] = values[-min(round(seconds / step) + 1, len(values))]
    return shape


def _resampled(values: np.ndarray) -> np.ndarray:
    """The means of `SHAPE_POINTS` equal parts."""
    dense = np.interp(np.linspace(0, len(values) - 1, 10 * SHAPE_POINTS), np.arange(len(values)), values)
    return dense.reshape(SHAPE_POINTS, -1).mean(axis=1)


def _tone_marks(utterance: Utterance) -> set[str]:
    times, hz = momel.find_targets(utterance.pitch)
    tones = code_targets(times, hz).tones if len(times) else ""
    return {f"prosodic:{mark}" for count in (1, 2) for mark in (f"first={tones[:count]}", f"last={tones[-count:]}")}


def _word_marks(text: str) -> set[str]:
    """Words and pairs of words. Punctuation is left out: in a labelled table it often gives the label away."""
    words = re.findall(r"\w+(?:'\w+)*", text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return {f"lexical:{gram}" for gram in (*words, *map(" ".join, pairwise(["^", *words, "$"])))}


def _pooled_frames(utterance: Utterance, frames: EncoderFrames) -> np.ndarray:
    """Each layer's mean and standard deviation over time."""
    vectors = frames.between(utterance.start, utterance.end)[:, :ENCODER_LAYERS]
    if len(vectors) == 0:
        return np.empty(0, np.float32)
    return np.concatenate([vectors.mean(axis=0), vectors.std(axis=0)], axis=None)
