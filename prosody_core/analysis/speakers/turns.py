"""Another person's turns, found by comparing the voices within one recording."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.spans import are_inside, find_runs, widen_into_silence
from prosody_core.analysis.speakers.network import SpeakerFrames, unit
from prosody_core.analysis.types import FRAME_SECONDS, Ignored, Span

_PIECE_FRAMES = 60
_BRIDGED_SECONDS = 0.11
_SHORTEST_VOICE_FRAMES = 60
_CHANGE_COST, _CHANGE_WITHOUT_PAUSE_COST = 12.0, 25.0
"""In frames times cosine: what a change of speaker must gain."""
_REFINEMENTS = 3

_SAME_VOICE_DISTANCE = 0.42
_CHANCE_DISTANCE_FRAMES = 18.0
"""Two parts of one voice lie up to the first apart, plus the second over each part's frames."""

_CONTRAST_OVER_TALK = 1.4
"""Talk under the speaker colours their voice unevenly, so two parts must then lie further apart."""
_ACCENT_CONTRAST, _LARGEST_ACCENT_GAP = 1.5, 0.12
"""Two voices also count as further apart when one is much more native, which is when a missed turn would pay most."""

_FOREIGN_TURN_LOG_ODDS = 1.8
"""Another person's turn is taken for another language more readily than the test-taker's own speech is."""

_EARLIEST_WEIGHT = 0.2
"""An examiner speaks first. So speech counts for this much at the start, and for 1 more at the end."""
_NATIVE_DISCOUNT = 2.0
"""In doubt the more native voice is the examiner's, which also keeps a better speaker from lending their score."""


@dataclass(frozen=True, eq=False)
class _Pieces:
    """The foreground speech in pieces of about a second, none of which holds a pause."""

    frames: list[np.ndarray]
    spans: list[Span]
    sums: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(rows) for rows in self.frames])


def voice_contrast(speakers: SpeakerFrames, one: np.ndarray, other: np.ndarray) -> float:
    """How far apart the voices of two sets of frames are. Above 1, they are probably two people."""
    by_chance = _SAME_VOICE_DISTANCE + _CHANCE_DISTANCE_FRAMES * (1 / len(one) + 1 / len(other))
    return speakers.distance(one, other) / by_chance


def find_other_voices(acoustics: Acoustics) -> list[Ignored]:
    """The turns of everybody but the test-taker."""
    speakers, times = acoustics.speakers, acoustics.frames.times
    if speakers is None:
        return []
    # A fragment pasted many times must not outweigh the rest, or pass for a voice of its own.
    remaining = speakers.is_foreground & ~are_inside(times, acoustics.copies)
    is_mixed = any(each.kind == "background_talk" for each in acoustics.ignored)
    least_contrast = _CONTRAST_OVER_TALK if is_mixed else 1.0
    nativeness = acoustics.native_sharpness()
    found = []
    while split := _split_in_two(
        speakers, nativeness, pieces := _cut_into_pieces(speakers, times, remaining), least_contrast
    ):
        labels, voices = split
        other = int(np.argmin([_claim(nativeness, rows, pieces) for rows in voices]))
        for first, last in find_runs(labels == other):
            turn = Span(pieces.spans[first].start, pieces.spans[last - 1].end)
            turn = widen_into_silence(turn, pieces.spans)
            found.append(
                Ignored(turn.start, turn.end, "other_language" if _is_foreign(turn, acoustics) else "other_voice")
            )
        remaining[voices[other]] = False
    return found


def _is_foreign(turn: Span, acoustics: Acoustics) -> bool:
    phrases = [
        phrase for window in acoustics.windows for phrase in window.languages if turn.start <= phrase.start < turn.end
    ]
    return sum(phrase.foreign_log_odds * phrase.duration for phrase in phrases) > _FOREIGN_TURN_LOG_ODDS * turn.duration


def _cut_into_pieces(speakers: SpeakerFrames, times: np.ndarray, wanted: np.ndarray) -> _Pieces:
    rows = np.flatnonzero(wanted)
    stretches = np.split(rows, np.flatnonzero(np.diff(times[rows]) > _BRIDGED_SECONDS) + 1) if len(rows) else []
    frames = [piece for each in stretches for piece in np.array_split(each, -(-len(each) // _PIECE_FRAMES))]
    spans = [Span(times[piece[0]] - FRAME_SECONDS / 2, times[piece[-1]] + FRAME_SECONDS / 2) for piece in frames]
    return _Pieces(frames, spans, np.array([speakers.voices[piece].sum(axis=0) for piece in frames]))


def _split_in_two(
    speakers: SpeakerFrames, nativeness: np.ndarray, pieces: _Pieces, least_contrast: float
) -> tuple[np.ndarray, list[np.ndarray]] | None:
    """Each piece's voice, 0 or 1, and each voice's frames. None if there is only one."""
    best, best_contrast = None, least_contrast
    for guess in _first_guesses(pieces):
        labels = _refine(pieces, guess)
        voices = [
            np.concatenate([np.empty(0, int), *(pieces.frames[at] for at in np.flatnonzero(labels == own))])
            for own in (0, 1)
        ]
        if min(map(len, voices)) >= _SHORTEST_VOICE_FRAMES:
            accent_gap = min(abs(nativeness[voices[0]].mean() - nativeness[voices[1]].mean()), _LARGEST_ACCENT_GAP)
            contrast = voice_contrast(speakers, *voices) * (1 + _ACCENT_CONTRAST * accent_gap)
            if contrast > best_contrast:
                best, best_contrast = (labels, voices), contrast
    return best


def _first_guesses(pieces: _Pieces) -> list[np.ndarray]:
    """The best single cut in time, and the best along each of the two directions in which the pieces differ most."""
    if len(pieces.frames) < 2:
        return []
    spread = (unit(pieces.sums) - unit(pieces.sums.sum(axis=0))) * np.sqrt(pieces.sizes)[:, None]
    directions = np.linalg.svd(spread, full_matrices=False)[2][:2]
    guesses = []
    for order in (np.arange(len(spread)), *(np.argsort(unit(pieces.sums) @ direction) for direction in directions)):
        before = pieces.sums[order].cumsum(axis=0)
        cut = (np.linalg.norm(before[:-1], axis=1) + np.linalg.norm(before[-1] - before[:-1], axis=1)).argmax()
        guesses.append((np.argsort(order) > cut).astype(int))
    return guesses


def _refine(pieces: _Pieces, labels: np.ndarray) -> np.ndarray:
    """Viterbi over the two voices, so that the speaker changes seldom, and mostly at a pause."""
    paused = [after.start - before.end > FRAME_SECONDS for before, after in pairwise(pieces.spans)]
    costs = np.where(paused, _CHANGE_COST, _CHANGE_WITHOUT_PAUSE_COST).tolist()
    for _ in range(_REFINEMENTS):
        if labels.min() == labels.max():
            break
        contrast = unit(pieces.sums[labels == 1].sum(axis=0)) - unit(pieces.sums[labels == 0].sum(axis=0))
        # With two states, the whole search is the lead of voice 1 over voice 0.
        leads = (unit(pieces.sums) @ contrast * pieces.sizes).tolist()
        for index, cost in enumerate(costs):
            leads[index + 1] += min(max(leads[index], -cost), cost)
        path = [leads[-1] > 0]
        for lead, cost in zip(leads[-2::-1], costs[::-1], strict=True):
            path.append(lead > 0 if abs(lead) > cost else path[-1])
        labels = np.array(path[::-1], int)
    return labels


def _claim(nativeness: np.ndarray, rows: np.ndarray, pieces: _Pieces) -> float:
    """How strong a voice's claim is to be the test-taker's."""
    places = np.searchsorted(np.concatenate(pieces.frames), rows) / pieces.sizes.sum()
    return float((_EARLIEST_WEIGHT + places).sum() * np.exp(-_NATIVE_DISCOUNT * nativeness[rows].mean()))
