"""What is done about sound that a file has lost.

A short loss is concealed, as a telephone would. A longer one becomes a gap, which the analysis counts as no time at
all. A missing end is only reported. The recording is refused when too much is gone.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prosody_core.audio.formats import check_length
from prosody_core.audio.parts import damaged
from prosody_core.audio.recording import SAMPLE_RATE, Recording
from prosody_core.errors import Notice

MOST_MISSING_SHARE = 0.25
LONGEST_CONCEALED_SECONDS = 0.125
"""Concealment kept scores nearest the whole file's for losses up to 0.12 s, and closing up did at 0.24 s."""
CLOCK_SLACK_SECONDS = 0.3
"""Encoders pad the ends, and browsers stamp frames with a clock that wavers."""
CLOCK_DRIFT = 0.002

_SHORTEST_STEP_SECONDS = 0.008  # Timestamps are rounded to a millisecond, and recorders' packets last 10 ms or more.
_STEP_OVER_JITTER = 3
_NEGLIGIBLE_STEPS_SECONDS = 0.1  # A recorder may set its clock right as it starts.
_LEVEL_WINDOW = SAMPLE_RATE // 20
_QUIET_BELOW_SPEECH_DB = 25
_QUIET_ABOVE_NOISE_DB = 6
_SUPPRESSION_CHANCE = 0.01
_SHORTEST_PERIOD, _LONGEST_PERIOD = SAMPLE_RATE // 400, SAMPLE_RATE // 60
_VOICED_LIKENESS = 0.7


class Loss(NamedTuple):
    at: float
    """The seconds of decoded sound before it."""
    seconds: float


def clock_losses(positions: Sequence[float], leads: Sequence[float]) -> list[Loss]:
    """The places where a file's clock moves ahead of its sound and stays there.

    For each frame, `positions` has the seconds decoded before it, and `leads` how far its timestamp is ahead of that.
    """
    if not leads:
        return []
    lasting = np.maximum(np.minimum.accumulate(leads[::-1])[::-1], leads[0])
    jitter = np.median(np.abs(leads - lasting))
    shortest = np.clip(_STEP_OVER_JITTER * jitter, _SHORTEST_STEP_SECONDS, CLOCK_SLACK_SECONDS)
    steps = np.diff(lasting, prepend=lasting[0])
    losses = [Loss(positions[int(frame)], float(steps[frame])) for frame in np.flatnonzero(steps >= shortest)]
    is_negligible = sum(loss.seconds for loss in losses) < _NEGLIGIBLE_STEPS_SECONDS + CLOCK_DRIFT * positions[-1]
    return [] if is_negligible else losses


def mend(recording: Recording, losses: list[Loss], unplaced_seconds: float) -> Recording:
    """The recording with its losses put back in time, and a flag for them. Raises if too much is missing.

    `unplaced_seconds` were lost at the end, or at places that are not known.
    """
    if not losses and not unplaced_seconds:
        return recording
    sound = recording.samples
    holes: dict[int, float] = {}  # Seconds lost, by the sample that they precede.
    for loss in sorted(losses):
        at = min(round(loss.at * SAMPLE_RATE), len(sound))
        holes[at] = holes.get(at, 0) + loss.seconds
    unplaced_seconds += holes.pop(len(sound), 0)
    pauses = _suppressed_pauses(sound, [at for at, seconds in holes.items() if seconds > LONGEST_CONCEALED_SECONDS])

    missing = unplaced_seconds + sum(seconds for at, seconds in holes.items() if at not in pauses)
    length = recording.duration + sum(holes.values())
    share = missing / (length + unplaced_seconds)
    amount = f"{max(missing, 0.01):,.{1 if missing >= 1 else 2}f} s of its sound ({_percent(share)})"
    if share > MOST_MISSING_SHARE:
        raise damaged(f"about {amount} is missing")
    check_length(length)

    pieces, gaps, done, inserted = [], [], 0, 0
    for at, seconds in holes.items():
        size = round(seconds * SAMPLE_RATE)
        is_short = seconds <= LONGEST_CONCEALED_SECONDS
        pieces += [sound[done:at], _conceal(sound, at, size) if is_short else np.zeros(size, np.float32)]
        if not is_short and at not in pauses:
            gaps.append(((at + inserted) / SAMPLE_RATE, (at + inserted + size) / SAMPLE_RATE))
        done, inserted = at, inserted + size
    flags = [Notice("missing_audio", f"The file shows a loss of about {amount}.")] if missing else []
    samples = np.concatenate([*pieces, sound[done:]])
    return Recording(samples, recording.clipped_share, (*flags, *recording.flags), tuple(gaps))


def ends_in_sound(samples: np.ndarray) -> bool:
    return not _quiet_before(samples, [len(samples)])[0][0]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _suppressed_pauses(sound: np.ndarray, holes: list[int]) -> set[int]:
    """The holes that are the speaker's own pauses, because silence was left out on purpose.

    Calling software sends nothing while nobody speaks, and a test-taker could drop their own hesitations. Accidents
    fall anywhere, so the sign of both is that far more holes start in quiet than chance would put there.
    """
    if not holes:
        return set()
    is_quiet, chance = _quiet_before(sound, holes)
    found = float(is_quiet.mean())
    if found <= chance:
        return set()
    # Chernoff's bound on the binomial tail, which is exact when every hole starts in quiet.
    divergence = sum(p * math.log(p / q) for p, q in ((found, chance), (1 - found, 1 - chance)) if p)
    is_deliberate = math.exp(-len(holes) * divergence) < _SUPPRESSION_CHANCE
    return {at for at, quiet in zip(holes, is_quiet, strict=True) if quiet and is_deliberate}


def _quiet_before(sound: np.ndarray, places: list[int]) -> tuple[np.ndarray, float]:
    """Whether the sound is quiet just before each sample in `places`, and the share of all of it that is quiet."""
    levels = np.array([_level_before(sound, at + _LEVEL_WINDOW) for at in range(0, len(sound), _LEVEL_WINDOW)])
    noise, speech = np.percentile(levels, [2, 95])
    limit = max(speech - _QUIET_BELOW_SPEECH_DB, noise + _QUIET_ABOVE_NOISE_DB)
    return np.array([_level_before(sound, at) <= limit for at in places]), float(np.mean(levels <= limit))


def _level_before(sound: np.ndarray, at: int) -> float:
    """In decibels below full scale."""
    return 10 * math.log10(float(sound[max(at - _LEVEL_WINDOW, 0) : at + 1].var()) + 1e-12)


def _conceal(sound: np.ndarray, at: int, size: int) -> np.ndarray:
    """`size` samples in which the sound before `at` fades into the sound after it."""
    forwards = _prolong(sound[:at], size)
    backwards = _prolong(sound[at:][::-1], size)[::-1]
    fade = np.linspace(0, 1, size, dtype=np.float32)
    return np.clip((1 - fade) * forwards + fade * backwards, -1, 1)


def _prolong(sound: np.ndarray, size: int) -> np.ndarray:
    """A voice goes on by repeating its last pitch period. Anything else goes on as noise of the same spectrum."""
    recent = sound[-2 * _LONGEST_PERIOD :].astype(np.float64)  # Single-precision sums differ between CPUs.
    if len(recent) < 2 * _LONGEST_PERIOD or not size:
        return np.zeros(size, np.float32)
    last = recent[-_LONGEST_PERIOD:]
    earlier = np.lib.stride_tricks.sliding_window_view(recent[:-_SHORTEST_PERIOD], _LONGEST_PERIOD)
    likeness = 2 * (earlier @ last) / (np.square(earlier).sum(axis=1) + last @ last + 1e-12)
    if likeness.max() >= _VOICED_LIKENESS:
        return np.resize(recent[_LONGEST_PERIOD + int(likeness.argmax()) :].astype(np.float32), size)
    # Repeated noise would have a pitch, and would widen the speaker's pitch range.
    white = np.random.default_rng(len(sound)).standard_normal(size + len(last) - 1)
    noise = np.convolve(white, last * np.hanning(len(last)), "valid")
    return (noise * last.std() / (noise.std() + 1e-12)).astype(np.float32)
