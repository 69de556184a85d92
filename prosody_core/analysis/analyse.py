"""From a recording to its analysis."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from prosody_core.analysis import screening
from prosody_core.analysis.acoustics import Acoustics, listen
from prosody_core.analysis.events.pauses import find_disfluencies, find_pauses
from prosody_core.analysis.events.stress import mark_stress
from prosody_core.analysis.events.syllables import find_syllables
from prosody_core.analysis.events.tones import find_phrase_ends, mark_tones
from prosody_core.analysis.signal.copies import find_recited_words, merge_spans
from prosody_core.analysis.types import UNCLEAR, Analysis, Phone, Word
from prosody_core.analysis.words.confidence import weigh_evidence
from prosody_core.analysis.words.supplied import agreement, share_out
from prosody_core.analysis.words.timing import Spoken, time_words
from prosody_core.audio.recording import Recording
from prosody_core.text.transcript import Token, tokenise

if TYPE_CHECKING:
    from prosody_core.detectors.classifiers import Detectors


def analyse(recording: Recording, *, transcript: str | None = None, detectors: "Detectors | None" = None) -> Analysis:
    """Works on any sound: one that is no answer comes back with a `refusal`."""
    analysis = interpret(listen(recording), transcript=transcript)
    return detectors.apply(analysis) if detectors and analysis.syllables else analysis


def interpret(heard: Acoustics, *, transcript: str | None = None) -> Analysis:
    """The cheap half of the analysis."""
    recognised = [tokenise(window.recognition.text) for window in heard.windows]
    analysis = _assemble(heard, _time_windows(heard, recognised))
    if analysis.words and transcript and transcript.strip():
        analysis = _with_transcript(heard, analysis, transcript, recognised)
    return screening.screen(analysis, heard)


def _with_transcript(
    heard: Acoustics, analysis: Analysis, transcript: str, recognised: Sequence[Sequence[Token]]
) -> Analysis:
    """The analysis of the supplied words or, if they are not what was said, the one given with a flag."""
    supplied = tokenise(transcript)
    heard_words = [token for window in recognised for token in window if not token.is_filler]
    if screening.could_have_been_said(supplied, analysis):
        spoken = _time_windows(heard, share_out(supplied, recognised))
        aligned = _assemble(heard, spoken)
        if own := aligned.evidence:
            in_words, in_phones = agreement([token for token in supplied if not token.is_filler], heard_words)
            evidence = analysis.evidence | {
                "supplied_word_agreement": in_words,
                "supplied_phone_agreement": in_phones,
                "supplied_words_found": min(1, sum(item.text != UNCLEAR for item in spoken) / len(supplied)),
                **{f"supplied_{name}": own[name] for name in ("unclear_share", "fit", "native_fit", "misfit_share")},
            }
            if screening.transcript_fits(evidence):
                return replace(aligned, evidence=evidence, transcript=transcript.strip())
    return replace(analysis, flags=(screening.TRANSCRIPT_MISMATCH,))


def _time_windows(heard: Acoustics, tokens: Sequence[Sequence[Token]]) -> list[Spoken]:
    return [item for window, own in zip(heard.windows, tokens, strict=True) for item in time_words(heard, window, own)]


def _assemble(heard: Acoustics, spoken: Sequence[Spoken]) -> Analysis:
    said = [item for item in spoken if not item.is_filler]
    words = tuple(Word(item.start, item.end, item.text, item.punctuation, _confidence(item)) for item in said)
    phones = tuple(
        Phone(phone.start, phone.end, phone.symbol, index, round(phone.fit, 3))
        for index, item in enumerate(said)
        for phone in item.phones
    )
    copies = merge_spans([*heard.copies, *find_recited_words(words)])
    syllables = find_syllables(phones)
    phrase_ends = find_phrase_ends(said, syllables)
    syllables = mark_stress(syllables, words, heard.pitch, heard.intensity, phrase_ends)
    return Analysis(
        heard.duration,
        heard.pitch,
        heard.intensity,
        words,
        phones,
        tuple(mark_tones(syllables, phones, phrase_ends, heard.pitch, heard.intensity)),
        find_pauses(spoken),
        find_disfluencies(spoken),
        transcript=_written(spoken),
        evidence=weigh_evidence(heard, spoken, copies),
        copies=copies,
        frames=heard.frames,
    )


def _written(spoken: Sequence[Spoken]) -> str:
    text = " ".join(item.text + item.punctuation for item in spoken)
    return re.sub(r"^[a-z]|(?<=[.?!] )[a-z]|\bi\b", lambda letter: letter[0].upper(), text)


def _confidence(item: Spoken) -> float | None:
    return None if item.text == UNCLEAR else round(float(np.exp([phone.fit for phone in item.phones]).mean()), 3)
