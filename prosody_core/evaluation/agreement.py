"""Every statistic for one score, over responses or over test-takers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest
from statistics import fmean

import numpy as np

from prosody_core.evaluation import statistics
from prosody_core.evaluation.bootstrap import MIN_SPEAKERS, Estimate, bootstrap
from prosody_core.ratings.rated import RatingScale

MOST_GROUP_VALUES = 20
MOST_RATINGS_PAIRED = 5


@dataclass(frozen=True)
class Case:
    """One response's scores, or the means of one test-taker's."""

    speaker: str
    human: float
    machine: float
    ratings: dict[str, float]
    """By rater, in order of their names. Never empty."""
    groups: dict[str, str]
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Subgroup:
    name: str
    value: str
    count: int
    r: float | None
    difference: Estimate


@dataclass(frozen=True)
class Agreement:
    count: int
    rated_twice: int
    statistics: dict[str, Estimate]
    """Keyed as `thresholds.STATISTICS`; those that the data cannot give are left out."""
    subgroups: tuple[Subgroup, ...]
    subgroups_left_out: int
    """Too small to judge, and small enough that their figures would describe individuals."""


def measure_agreement(cases: Sequence[Case], *, scale: RatingScale, same_scale: bool = True) -> Agreement:
    """Across two scales only correlations and standardised subgroup differences have a meaning."""
    human = np.array([case.human for case in cases])
    machine = np.array([case.machine for case in cases])
    ratings = np.array(list(zip_longest(*(case.ratings.values() for case in cases), fillvalue=np.nan))).T
    rated_twice = sum(len(case.ratings) > 1 for case in cases)
    inside = np.array([case.interval[0] <= case.human <= case.interval[1] for case in cases if case.interval])
    members, left_out = _subgroups(cases)

    def measure(rows: np.ndarray) -> dict[str | tuple[str, str], float | None]:
        humans, machines = human[rows], machine[rows]
        found: dict = {"r": statistics.pearson(humans, machines), "spearman": statistics.spearman(humans, machines)}
        if same_scale:
            found |= _closeness(humans, machines, scale)
            found["smd"] = statistics.standardised_mean_difference(humans, machines)
            found["rmse"] = statistics.root_mean_squared_error(humans, machines)
            if len(inside):
                found["coverage"] = float(inside[rows].mean())
        if rated_twice:
            found |= _compare_with_raters(ratings[rows], machines, scale, same_scale)
        for group, mask in members.items():
            found[group] = statistics.subgroup_difference(humans, machines, mask[rows])
        return found

    estimates = bootstrap(measure, np.array([case.speaker for case in cases]))
    subgroups = tuple(
        Subgroup(*group, int(mask.sum()), statistics.pearson(human[mask], machine[mask]), estimates[group])
        for group, mask in members.items()
    )
    overall = {name: estimate for name, estimate in estimates.items() if isinstance(name, str)}
    return Agreement(len(cases), rated_twice, overall, subgroups, left_out)


def per_test_taker(cases: Sequence[Case]) -> list[Case]:
    """Average each test-taker's responses: first ratings together, second ratings together, and so on."""
    by_speaker = defaultdict(list)
    for case in cases:
        by_speaker[case.speaker].append(case)
    averaged = []
    for speaker, own in by_speaker.items():
        by_position = zip(*(case.ratings.values() for case in own), strict=False)
        stated = {group for case in own for group in case.groups.items()}
        values_stated = Counter(name for name, _ in stated)
        averaged.append(
            Case(
                speaker,
                human=fmean(case.human for case in own),
                machine=fmean(case.machine for case in own),
                ratings={str(position): fmean(ratings) for position, ratings in enumerate(by_position)},
                groups={name: value for name, value in stated if values_stated[name] == 1},
            )
        )
    return averaged


def _compare_with_raters(
    ratings: np.ndarray, machine: np.ndarray, scale: RatingScale, same_scale: bool
) -> dict[str, float | None]:
    """`ratings` has a column for first ratings, one for second ratings and so on, with NaN where there is none."""
    positions = ratings.T[:MOST_RATINGS_PAIRED]
    given = ~np.isnan(positions)
    between_raters = []
    for first, second in combinations(range(len(positions)), 2):
        one, other = positions[first][given[second]], positions[second][given[second]]
        between_raters.append((len(one), {"r": statistics.pearson(one, other)} | _closeness(one, other, scale)))
    # The machine meets single raters here, as the second rater does: their median would flatter it.
    with_machine = []
    for position in range(len(positions) if len(positions) > 2 else 1):
        rows = given[position] & given[1]
        one, other = positions[position][rows], machine[rows]
        with_machine.append(
            (len(one), {"r": statistics.pearson(one, other), "kappa": statistics.quadratic_kappa(one, other)})
        )
    humans, machines = _weighted_means(between_raters), _weighted_means(with_machine)
    found = {f"human_{name}": value for name, value in humans.items()}
    found["drop_r"] = _minus(humans["r"], machines["r"])
    if same_scale:
        found["drop_kappa"] = _minus(humans["kappa"], machines["kappa"])
        found["prmse"] = statistics.prmse(ratings, machine)
    return found


def _weighted_means(parts: list[tuple[int, dict[str, float | None]]]) -> dict[str, float | None]:
    means = {}
    for name in parts[0][1]:
        defined = [(value, count) for count, found in parts if (value := found[name]) is not None]
        means[name] = fmean(*zip(*defined, strict=True)) if defined else None
    return means


def _closeness(human: np.ndarray, other: np.ndarray, scale: RatingScale) -> dict[str, float | None]:
    return {
        "kappa": statistics.quadratic_kappa(human, other),
        "exact": statistics.agreement(human, other, low=scale.low, step=scale.step),
        "adjacent": statistics.agreement(human, other, low=scale.low, step=scale.step, tolerance=1),
    }


def _minus(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _subgroups(cases: Sequence[Case]) -> tuple[dict[tuple[str, str], np.ndarray], int]:
    """A mask for each group worth reporting, and how many others there are."""
    rows = defaultdict(list)
    for row, case in enumerate(cases):
        for group in case.groups.items():
            rows[group].append(row)
    masks = {}
    taken: Counter[str] = Counter()
    for group in sorted(rows, key=lambda group: (-len(rows[group]), group)):
        speakers = {cases[row].speaker for row in rows[group]}
        if len(speakers) >= MIN_SPEAKERS and taken[group[0]] < MOST_GROUP_VALUES:
            taken[group[0]] += 1
            masks[group] = np.isin(np.arange(len(cases)), rows[group])
    return dict(sorted(masks.items())), len(rows) - len(masks)
