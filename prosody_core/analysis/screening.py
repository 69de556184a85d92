"""Whether a recording is an answer at all, and what is doubtful about one that is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.signal.windows import SPEECH_DB
from prosody_core.analysis.speakers.voices import distance_between_voices
from prosody_core.analysis.types import Analysis, RecognitionConfidence, SuppliedTextFit
from prosody_core.errors import Notice
from prosody_core.text.transcript import Token

SILENT = Notice("silent", "We heard nothing. Check that the microphone is on, then record again.")
NOT_SPEECH = Notice(
    "not_speech", "We heard sound but no speech. Find a quiet place, speak near the microphone and record again."
)
LOOPED = Notice("looped", "The recording repeats one short sound. Record a full answer in your own words.")
NOT_ENGLISH = Notice("not_english", "This does not sound like English. Record your answer again, in English.")
UNINTELLIGIBLE = Notice(
    "unintelligible", "We could not make out any words. Speak clearly, near the microphone, and record again."
)

CLIPPING = Notice("clipping", "The recording is so loud that it is distorted.")
HEAVY_NOISE = Notice("heavy_noise", "Background noise is almost as loud as the speech.")
REPEATED_PASSAGE = Notice("repeated_passage", "A passage occurs more than once. It was counted once.")
SECOND_VOICE = Notice("second_voice", "More than one person seems to speak. All of the speech was scored.")
TRANSCRIPT_MISMATCH = Notice(
    "transcript_mismatch", "The supplied transcript does not fit the recording, so the recognised words were used."
)
DOUBTFUL_LANGUAGE = Notice("doubtful_language", "Some or all of the speech may not be English.")
UNCLEAR_SPEECH = Notice("unclear_speech", "Much of the speech could not be recognised as English words.")

_SILENT_BELOW_DB = 26  # Praat's scale: 68 dB under full scale.
_LEAST_SHARPNESS = 0.25
_LONGEST_LOOP_SECONDS = 1.25
_PLAINLY_FOREIGN = 4.8
_BENEFIT_OF_THE_DOUBT = 1.5
"""Added for one short sentence, and less as the speech goes on."""
_PERHAPS_FOREIGN = 4.2
_CLIPPED_SHARE = 0.005
_HEAVY_NOISE_SNR_DB = 16
_FASTEST_WORDS_PER_SECOND = 8
_TWO_VOICES = 0.85


def screen(analysis: Analysis, acoustics: Acoustics) -> Analysis:
    analysis = replace(analysis, snr_db=_signal_to_noise(analysis))
    refusal = _refusal(analysis, acoustics)
    return replace(
        analysis, refusal=refusal, flags=analysis.flags + (() if refusal else tuple(_doubts(analysis, acoustics)))
    )


def could_have_been_said(tokens: Sequence[Token], analysis: Analysis) -> bool:
    """A quick bound, which also keeps a huge transcript from costing time."""
    return 0 < len(tokens) <= 10 + _FASTEST_WORDS_PER_SECOND * analysis.speech_seconds


def transcript_fits(fit: SuppliedTextFit) -> bool:
    """Set so that 1% of learners' true texts are turned down."""
    return fit.fit + 3 * fit.phone_agreement + 2 * fit.words_found > 0.75


def _refusal(analysis: Analysis, acoustics: Acoustics) -> Notice | None:
    confidence = analysis.confidence
    if confidence is None:
        loudest = analysis.intensity.values.max(initial=-np.inf) - 20 * np.log10(acoustics.gain)
        return SILENT if loudest < _SILENT_BELOW_DB else NOT_SPEECH
    if confidence.sharpness < _LEAST_SHARPNESS:
        return NOT_SPEECH
    if _is_looped(analysis):
        return LOOPED
    # Whisper often names an accent's language. That alone refuses nobody: the words must fail as English too.
    words_fail = confidence.fit < -1.2 or confidence.unknown_share > 0.25 or confidence.token_log_probability < -0.6
    seconds = analysis.speech_seconds
    if words_fail and _foreignness(confidence) > _PLAINLY_FOREIGN + _BENEFIT_OF_THE_DOUBT * min(1, 2.5 / seconds):
        return NOT_ENGLISH
    # The recogniser often fails on one accented sentence, but not on several seconds of clear phones.
    garbled = confidence.unclear_share > 0.8 or confidence.token_log_probability + confidence.fit < -3.8
    if garbled and (confidence.sharpness < 0.45 or seconds > 6):
        return UNINTELLIGIBLE
    return None


def _foreignness(confidence: RecognitionConfidence) -> float:
    """Weights from a logistic regression of German against learners' English."""
    return -confidence.english_log_odds + 0.55 * confidence.rival_language - 0.6 * confidence.fit


def _is_looped(analysis: Analysis) -> bool:
    copied = sum(copy.duration for copy in analysis.copies)
    original = sum(
        run.duration - sum(max(0, min(run.end, copy.end) - max(run.start, copy.start)) for copy in analysis.copies)
        for run in analysis.runs()
    )
    return copied > original / 2 and original < _LONGEST_LOOP_SECONDS


def _doubts(analysis: Analysis, acoustics: Acoustics) -> Iterator[Notice]:
    assert analysis.confidence is not None
    yield from acoustics.flags
    if acoustics.clipped_share > _CLIPPED_SHARE:
        yield CLIPPING
    if analysis.snr_db is not None and analysis.snr_db < _HEAVY_NOISE_SNR_DB:
        yield HEAVY_NOISE
    if sum(copy.duration for copy in analysis.copies) > 1.5:
        yield REPEATED_PASSAGE
    if (distance_between_voices(analysis, acoustics.frames) or 0) > _TWO_VOICES:
        yield SECOND_VOICE
    if _foreignness(analysis.confidence) > _PERHAPS_FOREIGN:
        yield DOUBTFUL_LANGUAGE
    if analysis.confidence.unclear_share > 0.25:
        yield UNCLEAR_SPEECH


def _signal_to_noise(analysis: Analysis) -> float | None:
    """The louder vowels against the quietest moments in and just around the speech."""
    if analysis.speech is None:
        return None
    decibels = analysis.intensity.between(analysis.speech.start - 0.2, analysis.speech.end + 0.2)
    return round(min(60.0, SPEECH_DB - float(np.percentile(decibels, 7))), 1)
