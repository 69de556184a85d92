"""The cheap half of the analysis: from what the speech model gave to words, events and a verdict."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prosody_core.analysis import screening
from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.events.pauses import find_disfluencies, find_pauses
from prosody_core.analysis.events.stress import mark_stress
from prosody_core.analysis.events.syllables import find_syllables
from prosody_core.analysis.events.tones import find_phrase_ends, mark_tones
from prosody_core.analysis.pronunciation.assessment import assess_pronunciation
from prosody_core.analysis.signal.copies import find_recited_words
from prosody_core.analysis.spans import are_inside, copied_stretches, merge_spans
from prosody_core.analysis.types import UNCLEAR, Analysis, EncoderFrames, Phone, SuppliedTextFit, Word
from prosody_core.analysis.words.confidence import measure_confidence, measure_fit
from prosody_core.analysis.words.supplied import agreement, share_out
from prosody_core.analysis.words.timing import PhoneGrid, Spoken, time_words
from prosody_core.task import FREE_TASK, Task
from prosody_core.text.transcript import Token, tokenise


def analyse_acoustics(acoustics: Acoustics, *, transcript: str | None = None, task: Task = FREE_TASK) -> Analysis:
    """Works on any sound: one that is no answer comes back with a `refusal`."""
    grids = [PhoneGrid(acoustics, window) for window in acoustics.windows]
    recognised = [tokenise(window.recognition.text) for window in acoustics.windows]
    spoken = _time_windows(grids, recognised)
    analysis = _assemble(acoustics, spoken)
    analysis = replace(analysis, confidence=measure_confidence(acoustics, spoken, analysis.copies))
    if analysis.words and transcript and transcript.strip():
        analysis = _with_transcript(acoustics, grids, analysis, transcript, recognised)
    analysis = assess_pronunciation(analysis, acoustics)
    return screening.screen(replace(analysis, mean_frame=_mean_frame(analysis, acoustics.frames)), acoustics)


def _with_transcript(
    acoustics: Acoustics,
    grids: Sequence[PhoneGrid],
    analysis: Analysis,
    transcript: str,
    recognised: Sequence[Sequence[Token]],
) -> Analysis:
    """The analysis of the supplied words or, if they are not what was said, the one given with a flag."""
    supplied = tokenise(transcript)
    recognised_words = [token for window in recognised for token in window if not token.is_filler]
    if analysis.confidence and screening.could_have_been_said(supplied, analysis):
        spoken = _time_windows(grids, share_out(supplied, recognised))
        aligned = _assemble(acoustics, spoken)
        if fits := measure_fit(spoken, aligned.copies):
            text_fit = SuppliedTextFit(
                min(1, sum(item.text != UNCLEAR for item in spoken) / len(supplied)),
                *agreement([token for token in supplied if not token.is_filler], recognised_words),
                *(fits[name] for name in ("unclear_share", "fit", "native_fit", "misfit_share")),
            )
            if screening.transcript_fits(text_fit):
                confidence = replace(analysis.confidence, supplied=text_fit)
                return replace(aligned, confidence=confidence, transcript=transcript.strip())
    return replace(analysis, flags=(screening.TRANSCRIPT_MISMATCH,))


def _time_windows(grids: Sequence[PhoneGrid], tokens: Sequence[Sequence[Token]]) -> list[Spoken]:
    return [item for grid, own in zip(grids, tokens, strict=True) for item in time_words(grid, own)]


def _assemble(acoustics: Acoustics, spoken: Sequence[Spoken]) -> Analysis:
    said = [item for item in spoken if not item.is_filler]
    words = tuple(Word(item.start, item.end, item.text, item.punctuation, _confidence(item)) for item in said)
    phones = tuple(
        Phone(phone.start, phone.end, phone.symbol, index, round(phone.fit, 3))
        for index, item in enumerate(said)
        for phone in item.phones
    )
    pitch, intensity = acoustics.pitch, acoustics.intensity
    syllables = find_syllables(phones)
    phrase_ends = find_phrase_ends(said, syllables)
    syllables = mark_stress(syllables, words, pitch, intensity, phrase_ends)
    return Analysis(
        acoustics.duration,
        pitch,
        intensity,
        words,
        phones,
        tuple(mark_tones(syllables, phones, phrase_ends, pitch, intensity)),
        find_pauses(spoken),
        find_disfluencies(spoken),
        transcript=_written(spoken),
        copies=merge_spans([*acoustics.copies, *find_recited_words(words)]),
    )


def _mean_frame(analysis: Analysis, frames: EncoderFrames) -> np.ndarray | None:
    """A plain mean, unlike a spread, is the same for one sentence as for twenty."""
    if not analysis.words:
        return None
    times = frames.times + 1e-6
    counted = are_inside(times, analysis.runs()) & ~are_inside(times, copied_stretches(analysis.words, analysis.copies))
    total = frames.vectors.sum(axis=0, dtype=np.float32, where=counted[:, None, None])
    return np.asarray(total.ravel() / max(1, counted.sum()), np.float16)


def _written(spoken: Sequence[Spoken]) -> str:
    text = " ".join(item.text + item.punctuation for item in spoken)
    return re.sub(r"^[a-z]|(?<=[.?!] )[a-z]|\bi\b", lambda letter: letter[0].upper(), text)


def _confidence(item: Spoken) -> float | None:
    return None if item.text == UNCLEAR else round(float(np.exp([phone.fit for phone in item.phones]).mean()), 3)
