"""How an own model improves with the number of ratings, on speechocean762.

Each of the corpus's five raters in turn plays a platform that rates from 1 to 4. The default model was fitted on the
train split, so both the platform's ratings and the held-out speakers are drawn, disjointly, from the test split.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from prosody_core.errors import Notice
from prosody_core.evaluation import statistics
from prosody_core.evaluation.measuring import measure_clips
from prosody_core.fitting.own_model import fit_model
from prosody_core.model.model import default_model
from prosody_core.model.scoring import score_features
from prosody_core.ratings.folders import read_corpus
from prosody_core.ratings.rated import Rated, RatingScale

SIZES = (50, 200, 1000)
SCALE = RatingScale(1, 4)
RUBRIC_CUTS = (4.5, 6.5, 8.5)
"""The corpus's own bands, with the lowest two joined."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cache", type=Path, help="as for `prosodist evaluate`")
    parser.add_argument("--split", default="test")
    parser.add_argument("--draws", type=int, default=4, help="divisions of the speakers, for each rater")
    options = parser.parse_args()

    clips = read_corpus(options.corpus, split=options.split).clips
    scorable = [
        (clip.rated, features)
        for clip, features in zip(clips, measure_clips(clips, cache=options.cache), strict=True)
        if not isinstance(features, Notice) and not isinstance(score_features(features, default_model()), Notice)
    ]
    speakers = np.array([rated.speaker for rated, _ in scorable])
    features = [each for _, each in scorable]
    untrained = np.array([default_model().apply(each).values["delivery"] for each in features])
    # With no ratings the best a platform can do is to line the rubric's bands up with its own.
    untrained = np.interp(untrained, (3.5, 9.5), (SCALE.low, SCALE.high))

    random, results = np.random.default_rng(0), defaultdict(list)
    for rater in scorable[0][0].ratings["delivery"]:
        ratings = 1.0 + np.digitize([rated.ratings["delivery"][rater] for rated, _ in scorable], RUBRIC_CUTS)
        for _ in range(options.draws):
            held_out = np.isin(speakers, random.choice(np.unique(speakers), len(set(speakers)) // 2, replace=False))
            pool, human = random.permutation(np.flatnonzero(~held_out)), ratings[held_out]
            results[0].append((*agreement(human, untrained[held_out]), np.nan, np.nan))
            for size in SIZES:
                rated = [Rated(speakers[row], resolved={"delivery": float(ratings[row])}) for row in pool[:size]]
                model, _ = fit_model(rated, [features[row] for row in pool[:size]], name="own", scale=SCALE, source="")
                scores = [model.apply(features[row]) for row in np.flatnonzero(held_out)]
                machine, low, high = np.array([(each.values["delivery"], *each.interval) for each in scores]).T
                covered = np.mean((low <= human) & (human <= high))
                results[size].append((*agreement(human, machine), covered, model.evaluation["delivery"]["r"]))

    print("| Ratings | r | Kappa | RMSE | Absolute SMD | Inside the interval | r that `train` reported |")
    print("|---" * 7 + "|")
    for size, rows in results.items():
        cells = ("" if np.isnan(mean) else f"{mean:.3f}" for mean in np.mean(rows, axis=0))
        print(f"| {size:,} | {' | '.join(cells)} |")


def agreement(human: np.ndarray, machine: np.ndarray) -> tuple[float | None, ...]:
    return (
        statistics.pearson(human, machine),
        statistics.quadratic_kappa(human, machine),
        statistics.root_mean_squared_error(human, machine),
        abs(statistics.standardised_mean_difference(human, machine) or 0),
    )


if __name__ == "__main__":
    main()
