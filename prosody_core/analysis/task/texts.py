"""The words that were said, once a transcript and a passage have been followed through them."""

from dataclasses import dataclass, replace

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.screening import notices
from prosody_core.analysis.screening.thresholds import THRESHOLDS
from prosody_core.analysis.task.miscues import differences
from prosody_core.analysis.types import SuppliedTextFit
from prosody_core.analysis.words.confidence import measure_fit
from prosody_core.analysis.words.following import Reading, follow, words_of
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.errors import Notice


@dataclass(frozen=True)
class SettledText:
    spoken: tuple[Spoken, ...]
    verbatim: str | None = None
    """The supplied transcript, if it is exactly what was said."""
    passage: Reading | None = None
    fit: SuppliedTextFit | None = None
    flags: tuple[Notice, ...] = ()


def settle_text(acoustics: Acoustics, transcript: str | None, passage: str | None) -> SettledText:
    settled = SettledText(tuple(acoustics.spoken))
    if settled.spoken and transcript and transcript.strip():
        settled = _with_transcript(acoustics, transcript)
    if text := words_of(passage or ""):
        reading = follow(text, settled.spoken, acoustics)
        if (
            reading.share_of_speech < THRESHOLDS.least_share_on_task
            and reading.share_of_text < THRESHOLDS.least_share_on_task
        ):
            return replace(
                settled, passage=Reading(text, tuple(replace(item, place=None) for item in settled.spoken), ())
            )
        return SettledText(reading.spoken, None, reading, settled.fit or _text_fit(reading), settled.flags)
    return settled


def _with_transcript(acoustics: Acoustics, transcript: str) -> SettledText:
    """A transcript that is mostly wrong changes nothing. Otherwise the recognised words stand wherever it is wrong."""
    reading = follow(words_of(transcript), acoustics.spoken, acoustics)
    if reading.share_of_text < THRESHOLDS.least_share_of_transcript:
        return SettledText(tuple(acoustics.spoken), flags=(notices.TRANSCRIPT_MISMATCH,))
    is_exact = reading.share_of_text == 1 and reading.share_of_speech >= THRESHOLDS.share_in_exact_transcript
    is_partial = min(reading.share_of_text, reading.share_of_speech) < THRESHOLDS.share_in_whole_transcript
    flags = (notices.PARTIAL_TRANSCRIPT,) if is_partial else ()
    return SettledText(reading.spoken, transcript.strip() if is_exact else None, fit=_text_fit(reading), flags=flags)


def _text_fit(reading: Reading) -> SuppliedTextFit:
    """Over the part of the text that was attempted, so that a text or a reading that stops early fits no worse."""
    replaced = [
        token
        for missing, extra, _ in differences(reading)
        for token in reading.text[missing.start : missing.stop][: len(extra)]
    ]
    agreements = np.r_[reading.agreements, np.zeros(len(replaced))]
    lengths = [len(word.phones) for word in reading.found] + [len(token.pronunciations[0]) for token in replaced]
    fits = measure_fit(reading.spoken, ())
    return SuppliedTextFit(
        words_found=len(reading.found) / len(agreements),
        word_agreement=float(np.mean(agreements == 1)),
        phone_agreement=float(np.average(agreements, weights=lengths)),
        **{name: fits[name] for name in ("unclear_share", "fit", "native_fit", "misfit_share")},
    )
