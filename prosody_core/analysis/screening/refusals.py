"""Whether a recording is an answer at all."""

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.screening import notices
from prosody_core.analysis.screening.thresholds import THRESHOLDS
from prosody_core.analysis.spans import are_inside, total_seconds, without
from prosody_core.analysis.types import Analysis, RecognitionConfidence
from prosody_core.errors import Notice

_RIVAL_WEIGHT, _FIT_WEIGHT = 0.55, 0.6
"""From a logistic regression of German against learners' English."""


def find_refusal(analysis: Analysis, acoustics: Acoustics) -> Notice | None:
    if acoustics.wrong_speed:
        return notices.WRONG_SAMPLE_RATE
    confidence = analysis.confidence
    if confidence is None or not _is_speech(analysis, confidence, acoustics):
        return _why_no_speech(analysis, acoustics)
    if _is_looped(analysis):
        return notices.LOOPED
    if _is_foreign(confidence, analysis.speech_seconds) or _is_mostly_foreign(analysis, confidence):
        return notices.NOT_ENGLISH
    if _is_garbled(confidence, analysis.speech_seconds):
        return notices.UNINTELLIGIBLE
    return notices.OFF_TASK if analysis.miscues is not None and analysis.completeness == 0 else None


def foreignness(english_log_odds: float, rival_language: float, fit: float) -> float:
    """High where the recogniser names another language, and its English words do not fit the sound either."""
    return -english_log_odds + _RIVAL_WEIGHT * rival_language - _FIT_WEIGHT * fit


def _is_speech(analysis: Analysis, confidence: RecognitionConfidence, acoustics: Acoustics) -> bool:
    assert acoustics.speakers is not None, "words were found, so there are frames"
    speech = np.maximum(acoustics.speakers.foreground, acoustics.speakers.talk)[
        are_inside(acoustics.frames.times, analysis.words)
    ]
    return confidence.sharpness >= THRESHOLDS.least_sharpness and speech.mean() >= THRESHOLDS.least_speech_probability


def _why_no_speech(analysis: Analysis, acoustics: Acoustics) -> Notice:
    kinds = {each.kind for each in analysis.ignored}
    if "other_language" in kinds:
        return notices.NOT_ENGLISH
    if kinds & {"prompt", "before_answer"}:
        return notices.NO_ANSWER
    loudest = analysis.intensity.values.max(initial=-np.inf) - 20 * np.log10(acoustics.gain)
    return notices.SILENT if loudest < THRESHOLDS.silent_below_db else notices.NOT_SPEECH


def _is_looped(analysis: Analysis) -> bool:
    original = total_seconds(part for run in analysis.runs() for part in without(run, analysis.copies))
    return total_seconds(analysis.copies) > original / 2 and original < THRESHOLDS.longest_loop_seconds


def _is_foreign(confidence: RecognitionConfidence, seconds: float) -> bool:
    """Whisper often names an accent's language. That alone refuses nobody: the words must fail as English too."""
    words_fail = (
        confidence.fit < THRESHOLDS.failing_fit
        or confidence.unknown_share > THRESHOLDS.failing_unknown_share
        or confidence.token_log_probability < THRESHOLDS.failing_token_log_probability
    )
    allowance = THRESHOLDS.foreign_allowance * min(1, THRESHOLDS.foreign_allowance_seconds / seconds)
    found = foreignness(confidence.english_log_odds, confidence.rival_language, confidence.fit)
    return words_fail and found > THRESHOLDS.plainly_foreign + allowance


def _is_mostly_foreign(analysis: Analysis, confidence: RecognitionConfidence) -> bool:
    """What is left between long stretches of another language must be plainly English."""
    ratio = total_seconds(each for each in analysis.ignored if each.kind == "other_language") / analysis.speech_seconds
    found = foreignness(confidence.english_log_odds, confidence.rival_language, confidence.fit)
    return ratio > THRESHOLDS.most_foreign_ratio or (ratio > 1 and found > THRESHOLDS.plainly_english)


def _is_garbled(confidence: RecognitionConfidence, seconds: float) -> bool:
    """The recogniser often fails on one accented sentence, but not on several seconds of clear phones."""
    failed = (
        confidence.unclear_share > THRESHOLDS.garbled_unclear_share
        or confidence.token_log_probability + confidence.fit < THRESHOLDS.garbled_log_probability
    )
    return failed and (confidence.sharpness < THRESHOLDS.garbled_sharpness or seconds > THRESHOLDS.garbled_seconds)
