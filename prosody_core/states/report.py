"""A classifier's evaluation, and the speakers' cues, as text."""

from collections.abc import Sequence
from typing import Any

from prosody_core.states.classifier import Classifier
from prosody_core.states.consistency import SpeakerCues

_TABLES = {
    "label": ("Confusion matrix (rows are the true labels)", None),
    "labels": ("By label", ("found", "missed", "false", "rightly absent")),
    "ratings": ("By rating", ("r", "mean absolute error")),
}


def summarise(classifier: Classifier) -> str:
    evaluation = classifier.evaluation
    unit = evaluation["held_out"]
    lines = [
        f"{evaluation['clips']:,} clips; {evaluation['groups']:,} {unit}s held out in {evaluation['folds']} folds."
    ]
    if unit != "speaker":
        lines.append("These figures are NOT speaker-disjoint: that needs a speaker column with several speakers.")
    if evaluation["context_turns"]:
        lines.append(f"Context: the predictions for the previous {evaluation['context_turns']} turns.")

    baseline = evaluation["baseline"]["figures"]
    rows = [["Mean rating" if classifier.alone.kind == "ratings" else "Majority baseline", *baseline.values()]]
    rows += [[_title(result), *result["figures"].values()] for result in evaluation["results"]]
    lines += ["", *_grid([["", *(name.replace("_", " ") for name in baseline)], *rows])]

    heading, columns = _TABLES[classifier.alone.kind]
    for result in evaluation["results"][-2 if classifier.by_speaker else -1 :]:
        rows = [[label, *cells] for label, cells in zip(classifier.labels, result["table"], strict=True)]
        lines += ["", f"{heading}: {_title(result)}", *_grid([["", *(columns or classifier.labels)], *rows])]
    if classifier.by_speaker:
        lines += ["", "The speaker-normalised figures hold only where `analyse --baseline` is given."]
    return "\n".join(lines)


def summarise_speakers(speakers: Sequence[SpeakerCues]) -> str:
    rows = [
        [
            one.speaker,
            one.clips,
            one.trees,
            one.explained,
            one.cue or ("none" if one.trees else "too few clips"),
            one.measure,
        ]
        for one in speakers
    ]
    return "\n".join(_grid([["speaker", "clips", "trees", "explained", "consistent cue", "mostly"], *rows]))


def _title(result: dict[str, Any]) -> str:
    return " + ".join(result["features"]) + (", speaker-normalised" if result["by_speaker"] else "")


def _grid(rows: list[list[Any]]) -> list[str]:
    cells = [
        ["-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)]) for row in cells]
