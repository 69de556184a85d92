"""Timed words, phones, fillers and unclear speech, from a window and its transcript."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from prosody_core.analysis.signal.pitch import STEP_SECONDS
from prosody_core.analysis.signal.windows import SPEECH_DB, take
from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.types import UNCLEAR, Contour
from prosody_core.analysis.words.spoken import Spoken, TimedPhone
from prosody_core.speech.aligner import AlignedPhone, align
from prosody_core.speech.phone_head import PhoneScores, log_priors, phone_probabilities
from prosody_core.speech.phones import PHONES, SILENCE, VOWELS, is_vowel, phone_index
from prosody_core.text.transcript import Token

_PRIOR_WEIGHT = 0.4
_VOICE_AGAINST_SILENCE = 3.0
_SILENCE_STUB_STEPS = 5
_INAUDIBLE_DB = SPEECH_DB - 55
_FILLER_STEP_COST = 0.5
_ONSET_DB = SPEECH_DB - 30
_HISSES = ("S", "SH", "Z", "CH", "F", "TH", "HH")
_SHORTEST_UNWRITTEN_STEPS = 18
_LEAST_UNWRITTEN_VOICE_STEPS = 8
_DRAWLED_ARTICLE_STEPS = 35
_MOSTLY_SILENT = 0.8
_MOSTLY_HESITANT = 0.6
_LOUD_VOICE_DB = SPEECH_DB - 10
_CLEAR_VOICE_DB = SPEECH_DB - 18
_SHORTEST_GUESSED_STEPS = 3
_HESITANT_SOUNDS = [phone_index(symbol) for symbol in ("AH", "AA", "AE", "EH", "ER", "EY", "AO", "UH", "M", "N")]


def time_words(grid: PhoneGrid, tokens: Sequence[Token], *, may_skip: bool = False) -> list[Spoken]:
    """Each word's `place` is its index in `tokens`. With `may_skip`, a run of them is left out as easily as one."""
    spoken = []
    position = 0
    for word in align(tokens, grid.scores, np.log(grid.hesitation) - _FILLER_STEP_COST, may_skip=may_skip):
        token, start, end = tokens[word.place], word.phones[0].start, word.phones[-1].end
        if grid.silent[start:end].mean() > _MOSTLY_SILENT or (token.is_filler and not grid.is_steady(start, end)):
            continue
        is_drawled = token.text == "a" and end - start >= _DRAWLED_ARTICLE_STEPS and not may_skip
        timed = grid.spoken(token.text, token.punctuation, word.phones, is_filler=token.is_filler or is_drawled)
        spoken += [*grid.unwritten(position, start), replace(timed, in_dictionary=token.known, place=word.place)]
        position = end
    return spoken + list(grid.unwritten(position, len(grid.steps)))


class PhoneGrid:
    """Phone scores by the 10 ms step. Silences are cut to stubs, so that one inside a word stretches no phone."""

    def __init__(self, steps: np.ndarray, phones: PhoneScores, pitch: Contour, intensity: Contour) -> None:
        decibels = take(intensity.values, steps, outside=0)
        log_probabilities = phones.any_accent.astype(np.float32)
        inaudible = np.convolve(decibels > _INAUDIBLE_DB, np.ones(21))[10:-10] == 0
        log_probabilities[inaudible, 1:] -= 10
        log_probabilities[inaudible, SILENCE] = 0
        voiced = np.isfinite(take(pitch.values, steps, outside=np.nan))
        log_probabilities[voiced & (decibels > _LOUD_VOICE_DB), SILENCE] -= _VOICE_AGAINST_SILENCE
        log_probabilities -= np.log(np.exp(log_probabilities).sum(axis=1, keepdims=True))
        silent = np.convolve(np.exp(log_probabilities[:, SILENCE]), np.ones(3) / 3)[1:-1] > 0.5
        kept = (steps >= 0) & (steps < len(intensity.values))
        for start, end in find_runs(silent):
            kept[start + _SILENCE_STUB_STEPS : max(end - _SILENCE_STUB_STEPS, 0)] = False
        self.steps, self.silent = steps[kept], silent[kept]
        self.scores = log_probabilities[kept] - _PRIOR_WEIGHT * log_priors()
        self._probabilities = phone_probabilities(log_probabilities[kept])
        self._fits = _fits(self._probabilities)
        self._native_fits = _fits(phone_probabilities(phones.native[kept].astype(np.float32)))
        self._voice = (voiced & (decibels > _CLEAR_VOICE_DB))[kept]
        self._faint = decibels[kept] < _ONSET_DB
        hesitant = self._probabilities[:, _HESITANT_SOUNDS].sum(axis=1)
        self.hesitation = np.where(voiced[kept], 0.1 + 0.9 * hesitant, 0.003 + 0.5 * hesitant)

    def spoken(self, text: str, punctuation: str, phones: Sequence[AlignedPhone], *, is_filler: bool) -> Spoken:
        timed = tuple(map(self._time, (self._without_lead_in(phones[0]), *phones[1:])))
        return Spoken(timed[0].start, timed[-1].end, text, punctuation, timed, is_filler)

    def is_steady(self, start: int, end: int) -> bool:
        """Whether it could be one filler. The recogniser also writes "uh" for whole phrases that it cannot make out."""
        return sum(is_vowel(phone.symbol) for phone in self._guess_phones(slice(start, end))) <= 2

    def unwritten(self, start: int, end: int) -> Iterator[Spoken]:
        """What was said in a gap between the transcript's words."""
        for first, last in find_runs(~self.silent[start:end]):
            rows = slice(start + first, start + last)
            if last - first < _SHORTEST_UNWRITTEN_STEPS or self._voice[rows].sum() < _LEAST_UNWRITTEN_VOICE_STEPS:
                continue
            phones = self._guess_phones(rows)
            vowels = [index for index, phone in enumerate(phones) if is_vowel(phone.symbol)]
            if self.hesitation[rows].mean() > _MOSTLY_HESITANT and len(vowels) <= 1:
                # With no silence on either side, it is more likely part of a misheard word.
                if first > 0 or last < end - start:
                    yield self.spoken("uh", "", phones, is_filler=True)
            elif vowels:
                # An English word averages one and a half syllables.
                openers = [
                    max(vowel - 1, vowels[rank - 1] + 1) for rank, vowel in enumerate(vowels) if rank and rank % 3 != 1
                ]
                for opener, closer in pairwise([0, *openers, len(phones)]):
                    yield self.spoken(UNCLEAR, "", phones[opener:closer], is_filler=False)

    def _without_lead_in(self, phone: AlignedPhone) -> AlignedPhone:
        """After a silence, a word starts when it can be heard. Hisses lie above the band that is measured."""
        start = phone.start
        if self.silent[max(start - 3, 0) : start + 1].any() and phone.symbol not in _HISSES:
            while start < phone.end - 2 and self._faint[start]:
                start += 1
        return AlignedPhone(phone.symbol, start, phone.end)

    def _guess_phones(self, rows: slice) -> list[AlignedPhone]:
        padded = np.pad(self._probabilities[rows], ((2, 2), (0, 0)), "edge")
        likeliest = np.lib.stride_tricks.sliding_window_view(padded, 5, axis=0).sum(axis=2).argmax(axis=1)
        phones: list[AlignedPhone] = []
        start = rows.start
        for index, run in groupby(likeliest.tolist()):
            end = start + len(list(run))
            vowel = index < len(VOWELS)
            if phones and (end - start < _SHORTEST_GUESSED_STEPS or (vowel and is_vowel(phones[-1].symbol))):
                phones[-1] = AlignedPhone(phones[-1].symbol, phones[-1].start, end)
            else:
                phones.append(AlignedPhone(PHONES[index] + "0" * vowel, start, end))
            start = end
        return phones

    def _time(self, phone: AlignedPhone) -> TimedPhone:
        steps = self.steps[phone.start : phone.end]
        if steps[-1] - steps[0] >= len(steps):
            pieces = np.split(np.arange(phone.start, phone.end), np.flatnonzero(np.diff(steps) > 1) + 1)
            steps = self.steps[max(pieces, key=lambda rows: np.count_nonzero(~self.silent[rows]))]
        cells = slice(phone.start, phone.end), phone_index(phone.symbol)
        start, end = (round(int(step) * STEP_SECONDS, 2) for step in (steps[0], steps[-1] + 1))
        fit, native_fit = (fmean(fits[cells].tolist()) for fits in (self._fits, self._native_fits))
        return TimedPhone(start, end, phone.symbol, fit, native_fit)


def _fits(probabilities: np.ndarray) -> np.ndarray:
    floored = probabilities + 1e-3
    return np.asarray(np.log(floored / floored.max(axis=1, keepdims=True)))
