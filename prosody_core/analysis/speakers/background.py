"""Talk in the background, which counts as silence."""

from dataclasses import replace

import numpy as np

from prosody_core.analysis.acoustics import Acoustics
from prosody_core.analysis.signal.windows import take
from prosody_core.analysis.spans import find_runs
from prosody_core.analysis.speakers.network import SpeakerFrames, unit
from prosody_core.analysis.types import FRAME_SECONDS, Ignored
from prosody_core.network import sums_around

_FOREGROUND = 0.6
_SURELY_NEAR, _SURELY_FAR = 0.9, 0.2
_VOICE_WEIGHT = 5.0
"""Log odds for each unit of cosine by which a frame is more like the near voice than the far one."""
_VOICE_FRAMES = 15
_TALK = 0.5
_SURE_WORD = 0.35
_MARGIN_SECONDS = 0.03
_SHORTEST_SECONDS = 0.1

# Muting a lively speaker's softer speech would ruin their score, so the recording as a whole is checked too.
_LEAST_VOICED_SECONDS = 0.3
_SOME_TALK_UNDER_SPEAKER, _CLEAR_TALK_UNDER_SPEAKER = 0.45, 0.65
_LEAST_VOICE_DISTANCE = 0.35
_SOFTER_DB, _MUCH_SOFTER_DB = 4, 8.5


def find_background_talk(acoustics: Acoustics) -> list[Ignored]:
    """The stretches between the speaker's words in which somebody further away is talking."""
    speakers, times = acoustics.speakers, acoustics.frames.times
    if speakers is None:
        return []
    steps = (times / acoustics.pitch.step).astype(int)
    voiced = np.isfinite(take(acoustics.pitch.values, steps, outside=np.nan))
    near = voiced & speakers.is_foreground
    far = voiced & ~speakers.is_foreground & (speakers.talk > _TALK)
    if not _is_somebody_else(speakers, near, far, take(acoustics.intensity.values, steps, outside=0)):
        return []
    found = []
    for first, last in find_runs(_foreground_by_voice(speakers, voiced) <= _FOREGROUND):
        start = times[first - 1] + FRAME_SECONDS / 2 + _MARGIN_SECONDS if first else 0.0
        end = times[last] - FRAME_SECONDS / 2 - _MARGIN_SECONDS if last < len(times) else acoustics.duration
        if end - start >= _SHORTEST_SECONDS and speakers.talk[first:last].mean() > _TALK:
            found.append(Ignored(round(float(start), 2), round(float(end), 2), "background_talk"))
    return found


def without_unsure_words(acoustics: Acoustics) -> Acoustics:
    """Over talk, a word that fits the sound poorly may be the other person's. Its time becomes unclear speech."""
    if not any(each.kind == "background_talk" for each in acoustics.ignored):
        return acoustics
    windows = []
    for window in acoustics.windows:
        sure = (item for item in window.spoken if item.is_filler or (item.confidence or 0) >= _SURE_WORD)
        text = " ".join(item.text + item.punctuation for item in sure)
        windows.append(replace(window, spoken=window.align(text, acoustics.pitch, acoustics.intensity)))
    return replace(acoustics, windows=tuple(windows))


def _foreground_by_voice(speakers: SpeakerFrames, voiced: np.ndarray) -> np.ndarray:
    """The network's probabilities, corrected by which of the two voices each moment sounds like."""
    near, far = (
        unit(speakers.voices[voiced & rows].sum(axis=0))
        for rows in (speakers.foreground > _SURELY_NEAR, speakers.foreground < _SURELY_FAR)
    )
    likeness = unit(sums_around(speakers.voices * voiced[:, None], _VOICE_FRAMES)) @ (near - far)
    odds = speakers.foreground * np.exp(_VOICE_WEIGHT * likeness)
    return np.asarray(odds / (odds + 1 - speakers.foreground))


def _is_somebody_else(speakers: SpeakerFrames, near: np.ndarray, far: np.ndarray, decibels: np.ndarray) -> bool:
    """Whether the voice in the `far` frames goes on under the `near` ones, and is soft enough."""
    if min(near.sum(), far.sum()) * FRAME_SECONDS < _LEAST_VOICED_SECONDS:
        return False
    near_db, far_db = (np.percentile(decibels[rows], 75) for rows in (near, far))
    is_other_voice = speakers.distance(near, far) >= _LEAST_VOICE_DISTANCE
    is_much_softer = far_db <= near_db - _MUCH_SOFTER_DB
    if is_other_voice and is_much_softer:
        return bool(speakers.talk[near].mean() >= _SOME_TALK_UNDER_SPEAKER)
    is_distant = is_much_softer or (is_other_voice and far_db <= near_db - _SOFTER_DB)
    return bool(is_distant and speakers.talk[near].mean() >= _CLEAR_TALK_UNDER_SPEAKER)
