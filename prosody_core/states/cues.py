"""What a classifier is told about an utterance: the prosodic, lexical and encoder feature sets."""

import re
from itertools import pairwise

import numpy as np

from prosody_core.analysis.types import Analysis
from prosody_core.audio.recording import Recording
from prosody_core.states import momel
from prosody_core.states.classifier import Cues
from prosody_core.states.intsint import code_targets
from prosody_core.states.measures import measure_utterance, tune
from prosody_core.states.utterances import Utterance, split_utterances

SHAPE_POINTS = 10
SECONDS_BEFORE_END = (0.03, 0.08, 0.15, 0.25, 0.35, 0.5)


def gather_cues(utterance: Utterance, measures: dict[str, float], *, text: str = "", role: str = "") -> Cues:
    """`text` stands in for the recognised words."""
    marks = _tone_marks(utterance) | _word_marks(text or utterance.text)
    if role:
        marks.add(f"context:role={role.casefold()}")
    return Cues(measures | _shape(utterance), frozenset(marks), _pooled_frames(utterance))


def cues_of_span(
    analysis: Analysis, recording: Recording, span: tuple[float, float] | None, *, text: str = "", role: str = ""
) -> Cues | None:
    """The cues of the speech within `span`, or within the whole recording; None if there is none."""
    start, end = span or (0, analysis.duration)
    heard = [one for one in split_utterances(analysis) if one.end > start and one.start < end]
    if not heard:
        return None
    utterance = Utterance(max(start, heard[0].start), min(end, heard[-1].end), analysis)
    return gather_cues(utterance, measure_utterance(utterance, recording), text=text, role=role)


def _shape(utterance: Utterance) -> dict[str, float]:
    """The tune around its own median, sampled evenly and again towards its end, and the loudness likewise."""
    step = utterance.pitch.step
    contours = {
        "pitch": tune(utterance.pitch),
        "loudness": utterance.analysis.intensity.between(utterance.start, utterance.end),
    }
    shape = {}
    for family, values in contours.items():
        values = values - np.median(values) if len(values) else np.array([np.nan])
        times = np.arange(len(values)) * step
        dense = np.interp(np.linspace(0, times[-1], 10 * SHAPE_POINTS), times, values)
        for index, part in enumerate(np.split(dense, SHAPE_POINTS), start=1):
            shape[f"{family}_part_{index}"] = part.mean()
        for seconds in SECONDS_BEFORE_END:
            shape[f"{family}_{seconds * 1000:.0f}ms_before_end"] = np.interp(times[-1] - seconds, times, values)
    return shape


def _tone_marks(utterance: Utterance) -> set[str]:
    times, hz = momel.find_targets(utterance.pitch)
    tones = code_targets(times, hz).tones if len(times) else ""
    return {f"prosodic:{mark}" for count in (1, 2) for mark in (f"first={tones[:count]}", f"last={tones[-count:]}")}


def _word_marks(text: str) -> set[str]:
    """Words and pairs of words. Punctuation is left out: in a labelled table it often gives the label away."""
    words = re.findall(r"\w+(?:'\w+)*", text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return {f"lexical:{gram}" for gram in (*words, *map(" ".join, pairwise(["^", *words, "$"])))}


def _pooled_frames(utterance: Utterance) -> np.ndarray:
    """Each layer's mean and standard deviation over time."""
    frames = utterance.analysis.frames
    if frames is None:
        return np.empty(0, np.float32)
    vectors = frames.between(utterance.start, utterance.end).astype(np.float32)
    if len(vectors) == 0:
        return np.empty(0, np.float32)
    return np.concatenate([vectors.mean(axis=0), vectors.std(axis=0)], axis=None)
