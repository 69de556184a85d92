"""Fits an ensemble. Labels, sets of labels and ratings are all columns of numbers, so one method serves every task."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import scale

from prosody_core.states.classifier import Ensemble, Kind, Layout, Member, context_row, stack_numbers
from prosody_core.states.examples import Example

MAX_MARKS = 2000
MAX_LANDMARKS = 500
MEMBER_SHARES = (1, 1 / 2, 1 / 4)
"""The share of the columns that each member keeps, the most telling first."""
FEWEST_COLUMNS = 16
MOST_ROWS_TO_TUNE = 1500
"""With more rows, searching for a linear member's penalty costs many times the fit."""
PENALTIES = np.logspace(0, 2, 5)
"""They start high: leaving out one clip, as `RidgeCV` does, rewards remembering its speaker."""
WIDEST_KERNEL_COLUMNS = 600
"""A member with up to this many columns has an RBF kernel. A wider one does better as a linear model."""


@dataclass(frozen=True)
class Recipe:
    kind: Kind
    feature_sets: Collection[str]
    by_speaker: bool
    context_turns: int


def fit_ensemble(examples: Sequence[Example], targets: np.ndarray, recipe: Recipe) -> Ensemble:
    """`targets` has a row per example. The context that it learns from is the true labels."""
    layout = _layout(examples, recipe.feature_sets)
    lowest, highest = np.zeros(targets.shape[1]), np.ones(targets.shape[1])
    if recipe.kind == "ratings":
        lowest, highest = targets.min(axis=0), np.maximum(targets.max(axis=0), targets.min(axis=0) + 1e-6)
    decided: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    contexts = []
    for example, target in zip(examples, targets, strict=True):
        contexts.append(context_row(decided[example.clip.dialogue], recipe.context_turns, lowest, highest))
        decided[example.clip.dialogue].append(target)
    rows = np.hstack([design(layout, examples, by_speaker=recipe.by_speaker), contexts])

    # Rare labels weigh as much as common ones, which is what balanced accuracy asks for.
    weights = 1 / (targets @ targets.sum(axis=0)) if recipe.kind == "label" else np.ones(len(targets))
    ranking = np.argsort(-((scale(rows.astype(float)).T @ scale(targets)) ** 2).sum(axis=1), kind="stable")
    counts = sorted({min(max(round(share * len(ranking)), FEWEST_COLUMNS), len(ranking)) for share in MEMBER_SHARES})
    members = tuple(_fit_member(rows, targets, weights / weights.mean(), np.sort(ranking[:count])) for count in counts)
    ensemble = Ensemble(recipe.kind, layout, members, recipe.context_turns, lowest, highest, thresholds=np.empty(0))
    if recipe.kind != "labels":
        return ensemble
    scores = ensemble.score(rows)
    present, absent = ((scores * mask).sum(axis=0) / mask.sum(axis=0).clip(1) for mask in (targets, 1 - targets))
    return replace(ensemble, thresholds=np.where(targets.any(axis=0), (present + absent) / 2, 1))


def design(layout: Layout, examples: Sequence[Example], *, by_speaker: bool) -> np.ndarray:
    """A row per example. With `by_speaker`, each speaker's own examples are their baseline."""
    groups = defaultdict(list)
    for index, example in enumerate(examples):
        groups[example.clip.speaker if by_speaker else ""].append(index)
    rows = np.empty((len(examples), len(layout.centre) + len(layout.marks)), np.float32)
    for indices in groups.values():
        cues = [examples[index].cues for index in indices]
        rows[indices] = layout.rows(cues, cues if by_speaker else ())
    return rows


def _layout(examples: Sequence[Example], feature_sets: Collection[str]) -> Layout:
    cues = [example.cues for example in examples]
    measures = tuple(cues[0].measures) if "prosodic" in feature_sets else ()
    width = max(len(one.encoder) for one in cues) if "encoder" in feature_sets else 0
    prefixes = tuple(f"{name}:" for name in (*feature_sets, "context"))
    counts = Counter(mark for one in cues for mark in sorted(one.marks) if mark.startswith(prefixes))
    marks = tuple(mark for mark, count in counts.most_common(MAX_MARKS) if count > 1)
    if not (measures or width or marks):
        marks = ("",)  # No clip has this mark, so the ensemble predicts the average.
    numbers = np.ma.masked_invalid(stack_numbers(cues, measures, width))
    centre, spread = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
    return Layout(
        measures, width, marks, centre.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)
    )


def _fit_member(rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, columns: np.ndarray) -> Member:
    inputs = rows[:, columns].astype(float)
    spread = max(inputs.var(axis=0).sum(), 1e-6)
    if len(columns) > WIDEST_KERNEL_COLUMNS:
        ridge = RidgeCV(spread * PENALTIES) if len(rows) <= MOST_ROWS_TO_TUNE else Ridge(spread)
        ridge.fit(inputs, targets, weights)
        return Member(columns, np.atleast_2d(ridge.coef_).T.astype(np.float32), np.atleast_1d(ridge.intercept_))
    gamma = float(1 / spread)
    basis = Nystroem(gamma=gamma, n_components=min(len(rows), MAX_LANDMARKS), random_state=0).fit(inputs)
    ridge = RidgeCV(PENALTIES).fit(basis.transform(inputs), targets, weights)
    coefficients = basis.normalization_.T @ np.atleast_2d(ridge.coef_).T
    return Member(columns, coefficients, np.atleast_1d(ridge.intercept_), basis.components_.astype(np.float32), gamma)
