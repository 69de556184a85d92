"""Fitting the boundary-tone classifier.

No corpus that may be fitted on has tone labels, so these are model-labelled. Natives' phrases are resynthesised with
each tone in many shapes and tracked again. Their own statements, creak and all, are further examples of the fall.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import median_filter
from sklearn.neural_network import MLPClassifier

from prosody_core.analysis.events.endings import Ending, ending_cues, find_endings, last_accent
from prosody_core.analysis.events.tones import TONES
from prosody_core.analysis.signal.pitch import STEP_SAMPLES, STEP_SECONDS, track_pitch_and_intensity
from prosody_core.analysis.types import LONG_PAUSE_SECONDS, SILENCE_SECONDS, Analysis, Contour, Span, Tone, semitones
from prosody_core.audio.decode import decode
from prosody_core.network import Network
from prosody_core.training.manipulations import retune

Labelled = tuple[Ending, Tone]

_TONE_SHARES = (0.3, 0.3, 0.1, 0.3)
_COPIES = 3
_PHRASE_SYLLABLES = (3, 10)
_MARGIN_SECONDS = 0.1
_LEAST_VOICED_STEPS = 10
_LEAST_VOICED_SHARE = 0.7
"""Overlap-add leaves creak as it is, so a tone is put only on a last vowel that is mostly voiced."""
_CREAKY_SHARE = 0.35
_CREAK_HZ = (45, 85)
_CREAK_LEAP_SEMITONES = (5, 14)
_CREAK_DEPTH_DB = (10, 30)
_HUMMED_SHARE = 0.15
_LEAPING_SHARE = 0.3
_CLEAR_MOVE_SEMITONES = 2.5
_HIGH_END_SEMITONES = 1.0
_LOUD_DB = 14
_TEXTURE_STEPS = 9
_TEXTURE_SEMITONES = 0.7
"""The voice's own small movements, up to this size, are kept on top of the new tune."""
_UNITS = 48
_PENALTY = 2.0
_EPOCHS = 200


def label_endings(path: Path, analysis: Analysis) -> list[Labelled]:
    """From one native's recording."""
    rng = np.random.default_rng(list(path.name.encode()))
    samples, syllables = decode(path).samples, analysis.syllables
    ends = [index for index, syllable in enumerate(syllables) if syllable.tone]
    endings = find_endings(syllables, analysis.phones, ends, analysis.pitch, analysis.intensity)
    labelled: list[Labelled] = []
    for (before, end), ending in zip(pairwise([-1, *ends]), endings, strict=True):
        last = syllables[end]
        silence = syllables[end + 1].start - last.end if end + 1 < len(syllables) else np.inf
        if analysis.words[last.nucleus.word].punctuation == "." and LONG_PAUSE_SECONDS < silence < np.inf:
            labelled.append((ending, "L-L%"))
        voicing = np.isfinite(analysis.pitch.between(last.nucleus.start, last.nucleus.end)).mean()
        is_clear = voicing >= _LEAST_VOICED_SHARE and np.isfinite(ending.tail).sum() >= _LEAST_VOICED_STEPS
        if silence > SILENCE_SECONDS and is_clear:
            first = max(before + 1, end + 1 - int(rng.integers(*_PHRASE_SYLLABLES)))
            labelled += _resynthesised(*_excerpt(samples, analysis, first, end), rng)
    return [(ending, tone) for ending, tone in labelled if ending.is_voiced]


def fit_tone_classifier(labelled: Sequence[Labelled]) -> Network:
    rng = np.random.default_rng(0)
    sure = [(ending, tone) for ending, tone in labelled if tone != "L-L%" or not _plainly_rises(ending)]
    labelled = [each for ending, tone in sure for each in _variants(ending, tone, rng) if each[0].is_voiced]
    cues = np.array([ending_cues(ending) for ending, _ in labelled])
    classifier = MLPClassifier(
        (_UNITS,), alpha=_PENALTY, learning_rate_init=0.004, max_iter=_EPOCHS, tol=1e-3, random_state=1
    )
    classifier.fit(cues, [TONES.index(tone) for _, tone in labelled])
    (hidden, output), (hidden_biases, output_biases) = classifier.coefs_, classifier.intercepts_
    return Network(hidden, hidden_biases, output, output_biases)


def _plainly_rises(ending: Ending) -> bool:
    """Some readers end a statement on a rise, which must not be taught as a fall."""
    loud = ending.tail[np.isfinite(ending.tail) & (ending.decibels > ending.decibels.max() - _LOUD_DB)]
    rise = loud[loud.argmin() :] if len(loud) else np.zeros(1)
    is_glide = (np.abs(np.diff(rise)) < _CLEAR_MOVE_SEMITONES).all()
    return bool(is_glide and rise[-1] > max(rise[0] + _CLEAR_MOVE_SEMITONES, _HIGH_END_SEMITONES))


def _variants(ending: Ending, tone: Tone, rng: np.random.Generator) -> Iterator[Labelled]:
    """It, and what resynthesis seldom gives: a hum, and creak that the tracker follows upwards."""
    yield ending, tone
    if rng.random() < _HUMMED_SHARE:
        tail = ending.tail[np.isfinite(ending.tail)]
        # Without a head, only the tail's own movement shows its tone: a low rise is known by the fall before it.
        movement = np.ptp(tail[: tail.argmin() + 1] if tone == "L-H%" else tail)
        if movement > _CLEAR_MOVE_SEMITONES or tone == "H-L%":
            yield Ending(np.empty(0), tail - np.median(tail), np.zeros(len(tail))), tone
    if tone == "L-L%" and rng.random() < _LEAPING_SHARE:
        stop = np.flatnonzero(np.isfinite(ending.tail))[-1] + 1
        level = ending.tail[stop - 1] + rng.uniform(*_CREAK_LEAP_SEMITONES)
        creak = np.r_[
            np.full(rng.integers(5), np.nan), level + rng.normal(0, rng.uniform(0.2, 1.2), rng.integers(3, 10))
        ]
        decibels = np.full(len(creak), ending.decibels.max() - rng.uniform(*_CREAK_DEPTH_DB))
        yield Ending(ending.head, np.r_[ending.tail[:stop], creak], np.r_[ending.decibels[:stop], decibels]), tone


def _excerpt(samples: np.ndarray, analysis: Analysis, first: int, last: int) -> tuple[np.ndarray, Analysis]:
    """The syllables from `first` to `last`, as a recording of their own."""
    syllables = analysis.syllables[first : last + 1]
    start, end = max(0.0, syllables[0].start - _MARGIN_SECONDS), syllables[-1].end + _MARGIN_SECONDS

    def moved[S: Span](span: S) -> S:
        return replace(span, start=span.start - start, end=span.end - start)

    pitch, offset = analysis.pitch.between(start, end), round(start / STEP_SECONDS) * STEP_SAMPLES
    return samples[offset : offset + len(pitch) * STEP_SAMPLES], Analysis(
        end - start,
        Contour(pitch),
        Contour(analysis.intensity.between(start, end)),
        phones=tuple(
            moved(phone) for phone in analysis.phones if syllables[0].start <= phone.start < syllables[-1].end
        ),
        syllables=tuple(replace(moved(syllable), nucleus=moved(syllable.nucleus)) for syllable in syllables),
    )


def _resynthesised(samples: np.ndarray, phrase: Analysis, rng: np.random.Generator) -> Iterator[Labelled]:
    ends = [len(phrase.syllables) - 1]
    (original,) = find_endings(phrase.syllables, phrase.phones, ends, phrase.pitch, phrase.intensity)
    if not original.is_voiced:
        return
    accent = round(last_accent(phrase.syllables).nucleus.start / STEP_SECONDS)
    first, last = accent + np.flatnonzero(np.isfinite(original.tail))[[0, -1]]
    voiced = np.flatnonzero(np.isfinite(phrase.pitch.values))
    heights = semitones(phrase.pitch.values[voiced])
    texture = (heights - median_filter(heights, _TEXTURE_STEPS)).clip(-_TEXTURE_SEMITONES, _TEXTURE_SEMITONES)
    place = (voiced - first) / (last - first)
    for index in rng.choice(len(TONES), _COPIES, p=_TONE_SHARES):
        tone = TONES[index]
        tail = PchipInterpolator(*zip(*_tail_targets(tone, rng), strict=True))(place.clip(0, 1))
        head = (heights - np.median(heights)).clip(-6, 8) * rng.uniform(0.3, 1.3) + rng.normal(0, 1)
        # The head glides into the tail over the 100 ms before the accent.
        blend = np.interp(voiced, (first - 10, first), (0, 1))
        hertz = np.full(len(phrase.pitch.values), np.nan)
        hertz[voiced] = 100 * np.exp2((np.median(heights) + texture + (1 - blend) * head + blend * tail) / 12)
        if tone == "L-L%" and rng.random() < _CREAKY_SHARE:
            creaky = voiced[place > rng.uniform(0.4, 0.85)]
            hertz[creaky] = rng.uniform(*_CREAK_HZ) * rng.lognormal(0, 0.15, len(creaky))
        pitch, intensity = track_pitch_and_intensity(retune(samples, phrase, Contour(hertz)))
        yield find_endings(phrase.syllables, phrase.phones, ends, pitch, intensity)[0], tone


def _tail_targets(tone: Tone, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Places in the tail, from 0 to 1, each with its semitones from the speaker's median."""
    between = rng.uniform
    has_peak = rng.random() < 0.6  # Otherwise the accent is low, or came earlier in the phrase.
    peak, low = between(0, 7), between(-6, -1)
    to_peak = [(0, peak - between(0, 4)), (between(0.05, 0.4), peak)]
    if tone == "L-L%":
        if has_peak and rng.random() < 0.3:  # Before a voiceless consonant the fall is often cut short.
            return [*to_peak, (1, peak - between(1.5, 5))]
        floor = low - 1
        # A voice that relaxes turns up a little, and stays low. That is no rise.
        end = min(floor + between(0.5, 3.5), -1.5) if rng.random() < 0.45 else floor - between(0, 1.5)
        return [*(to_peak if has_peak else [(0, floor + between(0, 4))]), (between(0.6, 0.9), floor), (1, end)]
    if tone == "H-L%":
        level = between(-1, 3)
        return [(0, level - between(-0.5, 1.5)), (between(0.2, 0.5), level), (1, level + between(-0.8, 0.3))]
    if tone == "L-H%":
        if not has_peak:
            return [(0, low + between(0, 3)), (between(0.35, 0.75), low), (1, max(between(-1, 2), low + 2))]
        trough = min(peak - between(1.5, 8), between(-1, 2))
        return [*to_peak, (between(0.5, 0.8), trough), (1, max(trough + between(1, 7), between(-1, 1)))]
    start = between(-5, 3)
    top = max(start + between(2.5, 11), between(2, 4))
    dip = [(0, start + between(-0.5, 2)), (between(0.05, 0.72), start)]
    return [*dip, (between(0.88, 0.97), top - between(0, 2)), (1, top)]
