"""Agreement with raters, on speakers that the model has not seen."""

import numpy as np

from benchmarks.accuracy.bench import Bench, Table, score_acoustics, values
from prosody_core.evaluation.statistics import (
    pearson,
    spearman,
    standardised_mean_difference,
    subgroup_difference,
)
from prosody_core.model.scores import SUBSCORES
from prosody_core.result import Result
from prosody_core.training.acoustics_cache import AcousticsCache
from prosody_core.training.corpus import RatedClip


def _without_and_with_text(cache: AcousticsCache, clip: RatedClip) -> tuple[Result, Result]:
    acoustics = cache.file(clip.path)
    return score_acoustics(acoustics), score_acoustics(acoustics, clip.text)


def agreement(bench: Bench) -> Table:
    clips = bench.split("test")
    both = zip(*bench.map(_without_and_with_text, clips), strict=True)
    without_text, with_text = (_agreement(clips, results) for results in both)
    yield "Measure", "No text", "With the text"
    yield from ((name, figure, with_text[name]) for name, figure in without_text.items())


def _agreement(clips: list[RatedClip], results: tuple[Result, ...]) -> dict[str, str]:
    share = np.mean([result.scores is not None for result in results])
    clips, results = zip(*[pair for pair in zip(clips, results, strict=True) if pair[1].scores], strict=True)
    speakers = np.unique([clip.speaker for clip in clips], return_inverse=True)[1]
    figures = {"Scored": f"{share:.1%}"}
    for name in ("pronunciation", "fluency", "delivery"):
        human, machine = np.array([getattr(clip, name) for clip in clips]), values(results, name)
        means = [np.bincount(speakers, scores) / np.bincount(speakers) for scores in (human, machine)]
        figures[f"r, {name}"] = f"{pearson(human, machine):.3f}"
        figures[f"r per speaker, {name}"] = f"{pearson(*means):.3f}"
    figures["Slope of the raters' mean delivery for a speaker on ours"] = f"{np.polyfit(*means[::-1], 1)[0]:.2f}"
    low, high = np.array([result.verdict.interval for result in results]).T
    figures["Ratings inside the 90% interval"] = f"{np.mean((low <= human) & (human <= high)):.1%}"
    figures["Machine minus human, in human SDs"] = f"{standardised_mean_difference(human, machine):+.3f}"
    women, children = np.array([(clip.gender == "f", clip.is_child) for clip in clips]).T
    for group, members in {"female": women, "male": ~women, "children": children, "adults": ~children}.items():
        raw = (machine - human)[members].mean() / human.std()
        standardised = subgroup_difference(human, machine, members)
        figures[f"The same, {group} (each score standardised first)"] = f"{raw:+.3f} ({standardised:+.3f})"
    for group, members in {"children": children, "adults": ~children}.items():
        figures[f"r, delivery, {group}"] = f"{pearson(human[members], machine[members]):.3f}"
    poor = human <= 4
    figures[f"Mean delivery where the raters gave 4 or less (their mean: {human[poor].mean():.1f})"] = (
        f"{machine[poor].mean():.1f}"
    )
    return figures


def spontaneous(bench: Bench) -> Table:
    labelled = bench.labelled("avalinguo")
    results = bench.score_files([path for path, _ in labelled])
    classes = np.array([row.number("fluency_class") for _, row in labelled])
    scored = np.isfinite(values(results))
    yield "Score", "Spearman against class", "Mean of low, middle and high class"
    for name in ("delivery", *SUBSCORES):
        machine = values(results, name)
        means = ", ".join(f"{np.nanmean(machine[classes == level]):.1f}" for level in (1, 2, 3))
        yield name, f"{spearman(classes[scored], machine[scored]):.3f}", means
    yield "Scored", f"{scored.sum()} of {len(scored)}", ""
