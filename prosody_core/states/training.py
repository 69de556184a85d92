"""One trainer for every labelled task, tested on speakers that it has not heard."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from prosody_core.errors import InputError
from prosody_core.evaluation.statistics import pearson
from prosody_core.ratings.clips import Clip
from prosody_core.states import FEATURE_SETS
from prosody_core.states.classifier import MIN_BASELINE_UTTERANCES, Classifier, Kind
from prosody_core.states.examples import Example
from prosody_core.states.fitting import Recipe, design, fit_ensemble

MIN_EXAMPLES = 10
MAX_FOLDS = 10


def train_classifier(
    examples: Sequence[Example],
    *,
    name: str,
    task: str,
    graded: bool = False,
    feature_sets: Sequence[str] = FEATURE_SETS,
    context_turns: int = 2,
) -> Classifier:
    """Tries each feature set alone and all together, with and without normalising, and keeps them together.

    `graded` says that the targets are ratings. Context applies where the clips name their dialogue.
    """
    kind, labels, targets = tabulate([example.clip for example in examples], graded=graded)
    held_out, groups = _groups(examples)
    speakers = Counter(example.clip.speaker for example in examples)
    can_normalise = held_out == "speaker" and median(speakers.values()) >= MIN_BASELINE_UTTERANCES
    together = Recipe(kind, tuple(feature_sets), False, context_turns if examples[0].clip.dialogue else 0)
    folds = split_folds(groups)

    results = []
    for sets in dict.fromkeys([*((one,) for one in feature_sets), tuple(feature_sets)]):
        for by_speaker in (False, True) if can_normalise and sets != ("lexical",) else (False,):
            recipe = replace(together, feature_sets=sets, by_speaker=by_speaker)
            decisions = predict_held_out(examples, targets, recipe, folds)
            results.append({"features": list(sets), "by_speaker": by_speaker} | assess(kind, targets, decisions))
    evaluation = {
        "clips": len(examples),
        "held_out": held_out,
        "groups": len(set(groups)),
        "folds": len(folds),
        "context_turns": together.context_turns,
        "baseline": assess(kind, targets, np.broadcast_to(_majority(kind, targets), targets.shape)),
        "results": results,
    }
    normalised = fit_ensemble(examples, targets, replace(together, by_speaker=True)) if by_speaker else None
    return Classifier(name, task, labels, fit_ensemble(examples, targets, together), normalised, evaluation)


def tabulate(clips: Sequence[Clip], *, graded: bool) -> tuple[Kind, tuple[str, ...], np.ndarray]:
    """The kind of task, its labels, and a row of targets per clip."""
    if len(clips) < MIN_EXAMPLES:
        raise InputError(f"Training needs at least {MIN_EXAMPLES} labelled clips with speech; there are {len(clips)}.")
    labels = tuple(sorted({label for clip in clips for label in clip.labels}))
    targets = np.array([[clip.labels.get(label, 0.0) for label in labels] for clip in clips], float)
    for label, column in zip(labels, targets.T, strict=True):
        if np.ptp(column) == 0:
            raise InputError(f"Every clip is the same in {label!r}, so there is nothing to learn about it.")
    return "ratings" if graded else "labels" if targets.sum(axis=1).max() > 1 else "label", labels, targets


def split_folds(groups: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's known and held-out indices."""
    return list(GroupKFold(min(len(set(groups)), MAX_FOLDS)).split(groups, groups=groups))


def predict_held_out(
    examples: Sequence[Example], targets: np.ndarray, recipe: Recipe, folds: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Each turn is decided by the ensemble that never heard its speaker, after earlier turns decided the same way."""
    held_out = {}
    for known, unknown in folds:
        ensemble = fit_ensemble([examples[index] for index in known], targets[known], recipe)
        rows = design(ensemble.layout, [examples[index] for index in unknown], by_speaker=recipe.by_speaker)
        held_out.update({index: (ensemble, row) for index, row in zip(unknown, rows, strict=True)})
    decided: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    decisions = np.empty_like(targets)
    for index, example in enumerate(examples):
        ensemble, row = held_out[index]
        decisions[index], _ = ensemble.decide(row, decided[example.clip.dialogue])
        decided[example.clip.dialogue].append(decisions[index])
    return decisions


def assess(kind: Kind, targets: np.ndarray, decisions: np.ndarray) -> dict[str, Any]:
    """`table` has a row per label: the confusion matrix, the four counts of a yes-or-no decision, or r and error."""
    if kind == "ratings":
        correlations = [pearson(*pair) for pair in zip(targets.T, decisions.T, strict=True)]
        errors = np.abs(targets - decisions).mean(axis=0).tolist()
        return {
            "figures": {
                "r": None if None in correlations else float(np.mean(np.array(correlations))),
                "mean_absolute_error": float(np.mean(errors)),
            },
            "table": [list(pair) for pair in zip(correlations, errors, strict=True)],
        }
    if kind == "label":
        table = targets.T @ decisions
        recalls = table.diagonal() / table.sum(axis=1)
    else:
        table = np.array(
            [
                (truth * decided).sum(axis=0)
                for truth in (targets, 1 - targets)
                for decided in (decisions, 1 - decisions)
            ]
        ).T
        recalls = table[:, [0, 3]] / (table[:, [0, 3]] + table[:, [1, 2]])
    accuracy = (targets == decisions).all(axis=1).mean()
    return {
        "figures": {"balanced_accuracy": float(recalls.mean()), "accuracy": float(accuracy)},
        "table": table.astype(int).tolist(),
    }


def _majority(kind: Kind, targets: np.ndarray) -> np.ndarray:
    means = targets.mean(axis=0)
    return {"ratings": means, "labels": means.round(), "label": np.eye(len(means))[means.argmax()]}[kind]


def _groups(examples: Sequence[Example]) -> tuple[str, list[str]]:
    """Speakers if there are several; failing that, the largest unit that there are several of."""
    for unit, attribute in (("speaker", "speaker"), ("dialogue", "dialogue"), ("file", "path")):
        groups = [str(getattr(example.clip, attribute)) for example in examples]
        if len(set(groups)) > 1 and max(Counter(groups).values()) <= len(groups) - 2:
            return unit, groups
    return "line", [str(example.clip.line) for example in examples]
