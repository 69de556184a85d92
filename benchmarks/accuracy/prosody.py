"""Intonation and rhythm: do they follow the raters, put natives first, and tell a right tune from a wrong one?"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, score_acoustics, score_path, values
from prosody_core.audio.decode import decode
from prosody_core.evaluation.statistics import pearson, spearman
from prosody_core.result import Result
from prosody_core.training import manipulations, tunes
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip
from prosody_core.training.material import Alteration, join_clips
from prosody_core.training.natives import read_natives

NAMES = ("intonation", "rhythm")
_ANSWER_SECONDS = 20
_ANSWERS_PER_NATIVE = 5
_CEILING = 9.95


def _scaled(factor: float) -> Alteration:
    return lambda samples, analysis, _: manipulations.retune(samples, analysis, tunes.scaled(analysis.pitch, factor))


TUNES: dict[str, Alteration] = {
    "Inverted": lambda samples, analysis, _: manipulations.invert_tune(samples, analysis),
    "Reversed": lambda samples, analysis, _: manipulations.reverse_tune(samples, analysis),
    "A wobble of the same width": manipulations.wobble_tune,
    "A monotone": _scaled(0),
    "Uptalk": lambda samples, analysis, _: manipulations.retune(samples, analysis, tunes.uptalk(analysis)),
    "Calm (0.7 of the width)": _scaled(0.7),
    "Lively (1.3 of the width)": _scaled(1.3),
}


def ranking(bench: Bench) -> Table:
    speakers = [list(clips) for _, clips in groupby(bench.split("test"), lambda clip: clip.speaker)]
    learners = bench.map(_score_joined, speakers)
    ratings = np.array([np.mean([clip.delivery for clip in clips]) for clips in speakers])
    natives = bench.map(_score_reading, _native_answers(bench))
    conversations = bench.labelled("avalinguo")
    classes = np.array([float(row.text("fluency_class")) for _, row in conversations])
    talk = bench.score_files([path for path, _ in conversations])
    monologues = bench.score_files([path for path, _ in bench.labelled("l2arctic")])
    spontaneous = bench.score_files(sorted(bench.corpora.glob("fillers/*.wav")))

    def figures(name: str) -> dict[str, str]:
        learner, native, talking = (values(results, name) for results in (learners, natives, talk))
        scored, classed = np.isfinite(learner), np.isfinite(talking)
        reasons = Counter(term.name for each in learners if each.scores for term in each.verdict.explanations[name][:1])
        return {
            f"r, each of {len(speakers)} speakers' joined answer": f"{pearson(ratings[scored], learner[scored]):.3f}",
            "A held-out native above one of those": f"{np.mean(native[:, None] > learner[scored]):.0%}",
            "Or above a learner's monologue": f"{np.mean(native[:, None] > values(monologues, name)):.0%}",
            f"Median of {len(natives)} natives' answers": f"{np.nanmedian(native):.1f}",
            "Natives at the ceiling": f"{np.mean(native >= _CEILING):.0%}",
            "Spearman, conversation (avalinguo)": f"{spearman(classes[classed], talking[classed]):.2f}",
            "Spontaneous natives (fillers)": ", ".join(f"{value:.2f}" for value in values(spontaneous, name)),
            "Median of spontaneous learners": f"{np.nanmedian(values([*talk, *monologues], name)):.2f}",
            "Learners given the commonest first reason": f"{max(reasons.values()) / reasons.total():.0%}",
        }

    columns = {name: figures(name) for name in (*NAMES, "delivery")}
    yield "Measure", *columns
    yield from ((measure, *(column[measure] for column in columns.values())) for measure in columns["delivery"])


def altered_tunes(bench: Bench) -> Table:
    answers = _native_answers(bench)
    before = bench.map(_score_reading, answers)
    yield f"Tune of {len(answers)} natives' answers", "Intonation loses a point", *(f"Mean {name}" for name in NAMES)
    for change in TUNES:
        after = bench.map(partial(_score_retuned, change), answers)
        moves = [values(after, name) - values(before, name) for name in NAMES]
        yield change, f"{np.mean(moves[0] <= -1):.0%}", *(f"{np.nanmean(move):+.2f}" for move in moves)


def misheard_words(bench: Bench) -> Table:
    """Sentences in which just one word was misheard, scored again with the right one."""
    pairs = [pair for pair in bench.map(_without_and_with_right_word, bench.split("test")[::2]) if pair]
    yield f"Change in {len(pairs)} sentences", "Median", "95th percentile", "Largest"
    for name in NAMES:
        moves = np.abs(np.subtract(*(values(results, name) for results in zip(*pairs, strict=True))))
        yield name, *(f"{move:.2f}" for move in np.nanpercentile(moves, (50, 95, 100)))


def _without_and_with_right_word(cache: AcousticsCache, clip: RatedClip) -> tuple[Result, Result] | None:
    heard = score_path(cache, clip.path)
    words, right = heard.measurement.analysis.words, clip.text.lower().split()
    if len(words) != len(right) or sum(word.text != text for word, text in zip(words, right, strict=True)) != 1:
        return None
    mended = " ".join(text + word.punctuation for word, text in zip(words, right, strict=True))
    return heard, score_acoustics(cache.file(clip.path), mended)


def _score_joined(cache: AcousticsCache, clips: Sequence[RatedClip]) -> Result:
    def join(rng: np.random.Generator) -> np.ndarray:
        parts = [(clip, score_path(cache, clip.path).measurement.analysis) for clip in clips]
        return join_clips([part for part in parts if part[1].words], rng)

    return score_acoustics(cache.sound(f"all of speaker {clips[0].speaker}", join))


def _native_answers(bench: Bench) -> list[list[Path]]:
    """Runs of one held-out reader's clips, each long enough to be an answer."""
    answers = []
    for _, clips in groupby(read_natives(bench.corpora / "librispeech", "test"), lambda clip: clip.speaker):
        own, run, seconds = [], [], 0.0
        for clip in clips:
            run.append(clip.path)
            seconds += decode(clip.path).duration
            if seconds >= _ANSWER_SECONDS:
                own, run, seconds = [*own, run], [], 0.0
        answers += own[:_ANSWERS_PER_NATIVE]
    return answers


def _reading(paths: Sequence[Path]) -> np.ndarray:
    return np.concatenate([decode(path).samples for path in paths])


def _score_reading(cache: AcousticsCache, paths: Sequence[Path]) -> Result:
    return score_acoustics(cache.sound(f"reading from {paths[0].name}", lambda _: _reading(paths)))


def _score_retuned(change: str, cache: AcousticsCache, paths: Sequence[Path]) -> Result:
    def retune(rng: np.random.Generator) -> np.ndarray:
        return TUNES[change](_reading(paths), _score_reading(cache, paths).measurement.analysis, rng)

    return score_acoustics(cache.sound(f"{change} reading from {paths[0].name}", retune))
