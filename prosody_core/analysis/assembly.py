"""The cheap half of the analysis: from what the speech model gave to words, events and a verdict."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.events.pauses import find_disfluencies, find_pauses
from prosody_core.analysis.events.stress import mark_stress
from prosody_core.analysis.events.syllables import find_syllables
from prosody_core.analysis.events.tones import find_phrase_ends, mark_tones
from prosody_core.analysis.pronunciation.assessment import assess_pronunciation
from prosody_core.analysis.pronunciation.network import Ensemble
from prosody_core.analysis.screening.flags import find_flags
from prosody_core.analysis.screening.refusals import find_refusal
from prosody_core.analysis.signal.copies import find_recited_words
from prosody_core.analysis.signal.windows import SPEECH_DB
from prosody_core.analysis.spans import are_inside, merge_spans, uncounted_stretches, without
from prosody_core.analysis.task.completeness import find_asides, share_of_time_filled
from prosody_core.analysis.task.miscues import find_miscues
from prosody_core.analysis.task.texts import settle_text
from prosody_core.analysis.types import FRAME_LEVEL, Analysis, Contour, EncoderFrames, Phone, Span, Word
from prosody_core.analysis.words.confidence import measure_confidence
from prosody_core.analysis.words.following import Reading
from prosody_core.analysis.words.spoken import Spoken
from prosody_core.task import FREE_TASK, Task

_NOISE_PERCENTILE = 7
_NOISE_MARGIN_SECONDS = 0.2
_CLEANEST_SNR_DB = 60.0


def analyse_acoustics(
    acoustics: Acoustics, *, transcript: str | None = None, task: Task = FREE_TASK, networks: Ensemble | None = None
) -> Analysis:
    """Works on any sound: one that is no answer comes back with a `refusal`. `networks` judge pronunciation."""
    settled = settle_text(acoustics, transcript, task.passage)
    analysis = assemble(acoustics, settled.spoken)
    if settled.passage:
        analysis = _against_passage(analysis, settled.passage)
    else:
        analysis = replace(analysis, copies=merge_spans([*analysis.copies, *find_recited_words(analysis.words)]))
        analysis = replace(analysis, completeness=round(share_of_time_filled(analysis, task.expected_seconds), 2))
    confidence = measure_confidence(acoustics, acoustics.spoken, merge_spans([*analysis.copies, *analysis.asides]))
    analysis = replace(
        analysis,
        transcript=settled.verbatim or analysis.transcript,
        confidence=replace(confidence, supplied=settled.fit) if confidence and analysis.words else None,
        snr_db=_signal_to_noise(analysis, acoustics.unmuted_intensity or acoustics.intensity),
        mean_frame=_mean_frame(analysis, acoustics.frames) if confidence else None,
    )
    analysis = assess_pronunciation(analysis, acoustics, networks)
    refusal = find_refusal(analysis, acoustics)
    # A refusal keeps the file's own flags, since lost sound may be its cause.
    flags = settled.flags + acoustics.flags + (() if refusal else find_flags(analysis, acoustics))
    return replace(analysis, refusal=refusal, flags=flags)


def _against_passage(analysis: Analysis, reading: Reading) -> Analysis:
    miscues = find_miscues(reading, [each for each in analysis.ignored if each.kind == "lost_audio"])
    unread = sum(miscue.kind != "insertion" for miscue in miscues)
    completeness = round(1 - unread / len(reading.text), 3) if reading.found else 0.0
    return replace(analysis, miscues=miscues, completeness=completeness, asides=find_asides(reading))


def assemble(acoustics: Acoustics, spoken: Sequence[Spoken]) -> Analysis:
    """The words, phones and events, not yet judged."""
    said = [item for item in spoken if not item.is_filler]
    words = tuple(
        Word(item.start, item.end, item.text, item.punctuation, _confidence(item), in_text=item.place is not None)
        for item in said
    )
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
        find_pauses(spoken, [each for each in acoustics.ignored if each.stops_the_clock]),
        find_disfluencies(spoken),
        transcript=_written(spoken),
        copies=acoustics.copies,
        ignored=acoustics.ignored,
    )


def _mean_frame(analysis: Analysis, frames: EncoderFrames) -> np.ndarray | None:
    """A plain mean, unlike a spread, is the same for one sentence as for twenty."""
    if not analysis.words:
        return None
    times = frames.times + 1e-6
    counted = are_inside(times, analysis.runs()) & ~are_inside(times, uncounted_stretches(analysis))
    total = frames.levels.sum(axis=0, dtype=np.int32, where=counted[:, None, None])
    return np.asarray(FRAME_LEVEL * total.ravel() / max(1, counted.sum()), np.float16)


def _written(spoken: Sequence[Spoken]) -> str:
    text = " ".join(item.text + item.punctuation for item in spoken)
    return re.sub(r"^[a-z]|(?<=[.?!] )[a-z]|\bi\b", lambda letter: letter[0].upper(), text)


def _confidence(item: Spoken) -> float | None:
    return item.confidence and round(item.confidence, 3)


def _signal_to_noise(analysis: Analysis, noise: Contour) -> float | None:
    """The louder vowels against the quietest moments in and just around the speech."""
    if analysis.speech is None:
        return None
    around = Span(analysis.speech.start - _NOISE_MARGIN_SECONDS, analysis.speech.end + _NOISE_MARGIN_SECONDS)
    parts = without(around, [each for each in analysis.ignored if each.kind != "background_talk"])
    decibels = np.concatenate([noise.between(part.start, part.end) for part in parts])
    return round(min(_CLEANEST_SNR_DB, SPEECH_DB - float(np.percentile(decibels, _NOISE_PERCENTILE))), 1)
