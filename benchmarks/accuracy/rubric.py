"""Changes to the delivery: each subscore must notice its own, and no trick may pay."""

from functools import partial
from itertools import groupby

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, score_acoustics, score_path, values
from prosody_core.audio.decode import decode
from prosody_core.audio.recording import SAMPLE_RATE
from prosody_core.model.scores import SUBSCORES
from prosody_core.result import Result
from prosody_core.training import manipulations
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip
from prosody_core.training.material import GOOD_RATING, Alteration, join_clips

_JOINED_CLIPS = 8
_LOWERED = ("fluency", "intonation", "rhythm")
"""The subscores that the first of `CHANGES` should lower, in order."""


def _paste(samples: np.ndarray, analysis, _rng) -> np.ndarray:
    """Its own longest fluent stretch, ten more times."""
    best = max(analysis.runs(), key=lambda run: run.duration)
    fragment = samples[round(best.start * SAMPLE_RATE) : round(min(best.end, best.start + 3) * SAMPLE_RATE)]
    return np.r_[samples, np.tile(np.pad(fragment, 800), 10)]


CHANGES: dict[str, Alteration] = {
    "Pauses inserted": manipulations.insert_pauses,
    "Pitch flattened": lambda samples, analysis, _: manipulations.flatten_pitch(samples, analysis),
    "Syllable lengths equalised": lambda samples, analysis, _: manipulations.equalise_syllables(samples, analysis),
    "Raced at 1.5 times the speed": lambda samples, analysis, _: manipulations.race(samples, analysis, speed=1.5),
    "Raced at twice the speed": lambda samples, analysis, _: manipulations.race(samples, analysis, speed=2),
    "A fluent fragment pasted in ten times": _paste,
}


def _before_and_after(change: str, cache: AcousticsCache, source) -> tuple[Result, Result]:
    """`source` is a file, or clips to join."""
    if isinstance(source, list):
        parts = [(clip, score_path(cache, clip.path).measurement.analysis) for clip in source]
        name, samples = f"{source[0].path.name} and on", join_clips(parts, np.random.default_rng(0))
        before = score_acoustics(cache.sound(name, lambda _: samples))
    else:
        name, samples, before = source.name, decode(source).samples, score_path(cache, source)
    altered = cache.sound(f"{change} {name}", partial(CHANGES[change], samples, before.measurement.analysis))
    return before, score_acoustics(altered)


def _moves(bench: Bench, change: str, sources: list) -> dict[str, np.ndarray]:
    before, after = zip(*bench.map(partial(_before_and_after, change), sources), strict=True)
    return {name: values(after, name) - values(before, name) for name in ("delivery", *SUBSCORES)}


def _good_recordings(bench: Bench) -> dict[str, list]:
    good = [clip for clip in bench.split("test") if clip.delivery >= GOOD_RATING]
    by_speaker: list[list[RatedClip]] = [list(clips) for _, clips in groupby(good, lambda clip: clip.speaker)]
    return {
        "sentences": [clip.path for clip in good[::16]],
        "joined answers": [clips[:_JOINED_CLIPS] for clips in by_speaker if len(clips) >= _JOINED_CLIPS][::4],
    }


def subscores(bench: Bench) -> Table:
    yield "Change", "Good recordings", "Own subscore falls", "and the others move at most half as much", *SUBSCORES
    for change, own in zip(CHANGES, _LOWERED, strict=False):
        for kind, sources in _good_recordings(bench).items():
            moves = _moves(bench, change, sources)
            others = np.fmax.reduce([np.abs(moves[name]) for name in SUBSCORES if name != own])
            falls = moves[own] < 0
            means = (
                f"{np.nanmean(moves[name]):+.2f}" if name == own else f"±{np.nanmean(np.abs(moves[name])):.2f}"
                for name in SUBSCORES
            )
            alone = falls & (others <= -moves[own] / 2)
            yield change, f"{len(sources)} {kind}", f"{falls.mean():.0%}", f"{alone.mean():.0%}", *means


def gaming(bench: Bench) -> Table:
    recordings = {
        "good joined answers": _good_recordings(bench)["joined answers"],
        "learners' answers of 45 s": [path for path, _ in bench.labelled("avalinguo")[::4]],
    }
    yield "Change", "Recordings", "Mean change in delivery", "Largest gain", "Mean change in fluency"
    for change in list(CHANGES)[len(_LOWERED) :]:
        for kind, sources in recordings.items():
            moves = _moves(bench, change, sources)
            figures = np.nanmean(moves["delivery"]), np.nanmax(moves["delivery"]), np.nanmean(moves["fluency"])
            yield change, f"{len(sources)} {kind}", *(f"{figure:+.2f}" for figure in figures)
    natives = {"monologues": "fillers/*.wav", "read sentences": "timit/*/*.flac"}
    for kind, pattern in natives.items():
        delivery = values(bench.score_files(sorted(bench.corpora.glob(pattern))))
        span = f"delivery {np.nanmin(delivery):.1f} to {np.nanmax(delivery):.1f}, mean {np.nanmean(delivery):.1f}"
        yield "None", f"{len(delivery)} natives' {kind}", span, "", ""
