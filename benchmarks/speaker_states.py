"""Reproduces the figures for speaker states in benchmarks/README.md.

python benchmarks/speaker_states.py CORPORA [bestiary emodb ravdess spanish_questions] [--jobs N]

CORPORA holds a folder for each corpus, with its labels.csv.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from prosody_core.batch import Failure, map_in_workers
from prosody_core.ratings.labels import read_labelled
from prosody_core.ratings.tables import read_table
from prosody_core.states import FEATURE_SETS
from prosody_core.states.describe import analyse_file
from prosody_core.states.examples import Example, gather_examples
from prosody_core.states.fitting import Recipe
from prosody_core.states.report import summarise
from prosody_core.states.training import assess, predict_held_out, split_folds, tabulate, train_classifier

FEATURES = {"emodb": FEATURE_SETS, "ravdess": FEATURE_SETS, "spanish_questions": ("prosodic",)}
RISE = "Yes/No Rise"
FALLS = ("Fall", "Upstepped Fall", "Other Fall", "Polarity Focus")
FALL_RISES = ("RFR", "Contradiction Contour")


def mood_and_intonation(folder: Path, jobs: int | None) -> None:
    rows = read_table(folder / "labels.csv", required=["file", "speaker", "contour"]).rows
    files = []
    for result in map_in_workers(analyse_file, [folder / row.text("file") for row in rows], jobs=jobs):
        if isinstance(result, Failure):
            raise SystemExit(result.message)
        files.append(result["utterances"])
    contours = np.array([row.text("contour") for row in rows])
    asked = np.array([bool(found) and found[-1]["mood"] == "interrogative" for found in files])
    marked = np.array([bool(found) and found[-1]["text"].endswith("?") for found in files])
    judged = np.isin(contours, (RISE, *FALLS))
    tuning = in_tuning_half([row.text("speaker") for row in rows])
    for name, chosen in (("all speakers", judged), ("tuning half", judged & tuning), ("other half", judged & ~tuning)):
        mood, punctuation = (np.mean((guess == (contours == RISE))[chosen]) for guess in (asked, marked))
        print(
            f"Mood, {name} ({chosen.sum()} clips): {mood:.3f}; the recogniser's question mark alone: {punctuation:.3f}"
        )
    for name, group in (("rises", (RISE,)), ("falls", FALLS), ("fall-rises", FALL_RISES)):
        chosen = np.isin(contours, group)
        print(f"Called a question: {asked[chosen].sum()} of {chosen.sum()} {name}")
    print("Question forms:", dict(Counter(found[-1]["question_form"] for found in files if found)))

    coded = [one for found in files for one in found if one["intonation"]]
    rate = sum(len(one["intonation"]["tones"]) for one in coded) / sum(one["end"] - one["start"] for one in coded)
    print(f"{len(coded)} utterances, {rate:.1f} targets a second")
    for name, key in (("MOMEL", "error_semitones"), ("INTSINT", "tones_error_semitones")):
        median, high = np.percentile([one["intonation"][key] for one in coded], (50, 90))
        print(f"{name} resynthesis error in semitones: median {median:.2f}, 90th percentile {high:.2f}")


def classification(folder: Path, jobs: int | None) -> None:
    clips, _ = read_labelled(folder / "labels.csv")
    examples, left_out = gather_examples(clips, jobs=jobs)
    print(f"{len(left_out)} clips left out")
    report(examples, FEATURES[folder.name])


def report(examples: list[Example], feature_sets: tuple[str, ...]) -> None:
    print(summarise(train_classifier(examples, name="benchmark", task="benchmark", feature_sets=feature_sets)))
    kind, _, targets = tabulate([example.clip for example in examples], graded=False)
    speakers = [example.clip.speaker for example in examples]
    other = ~in_tuning_half(speakers)
    for by_speaker in (False, True):
        decisions = predict_held_out(
            examples, targets, Recipe(kind, feature_sets, by_speaker, 0), split_folds(speakers)
        )
        figure = assess(kind, targets[other], decisions[other])["figures"]["balanced_accuracy"]
        print(f"Other half of the speakers{', speaker-normalised' if by_speaker else ''}: {figure:.3f}")


def in_tuning_half(speakers: list[str]) -> np.ndarray:
    """The speakers by whose results the settings were chosen."""
    return np.isin(speakers, sorted(set(speakers))[::2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=["bestiary", *FEATURES])
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for name in options.names:
        print(f"\n== {name}", flush=True)
        (mood_and_intonation if name == "bestiary" else classification)(options.corpora / name, options.jobs)


if __name__ == "__main__":
    main()
