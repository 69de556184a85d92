"""How severe each rater is, and which raters agree with each other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, stdev

import numpy as np

from prosody_core.evaluation.agreement import Case
from prosody_core.evaluation.bootstrap import Estimate, bootstrap
from prosody_core.evaluation.statistics import quadratic_kappa

MIN_SHARED_RESPONSES = 10
MOST_CLUSTERS = 4

Kappas = Mapping[tuple[str, str], float]
"""For pairs of raters, in order of their names."""


@dataclass(frozen=True)
class Rater:
    name: str
    count: int
    mean: float
    shared: int
    """Responses that someone else rated too."""
    severity: Estimate
    """Points below the other raters' mean on the same responses."""
    below_machine: float | None
    """Points below the machine: the only yardstick for a rater who shares no responses."""
    kappa: float | None
    """The mean with each other rater."""


@dataclass(frozen=True)
class Cluster:
    raters: tuple[str, ...]
    mean_kappa: float | None
    kappa_deviation: float | None


@dataclass(frozen=True)
class Raters:
    raters: tuple[Rater, ...]
    clusterings: tuple[tuple[Cluster, ...], ...]
    """The raters in two clusters, in three, and in four, as far as there are more raters than clusters."""


def describe_raters(cases: Sequence[Case], *, same_scale: bool = True) -> Raters:
    by_rater = defaultdict(list)
    for case in cases:
        for rater in filter(None, case.ratings):
            by_rater[rater].append(case)
    kappas = pairwise_kappas([case.ratings for case in cases])
    compared = {rater for pair in kappas for rater in pair}
    clusterings = (cluster_raters(kappas, count) for count in range(2, min(len(compared), MOST_CLUSTERS + 1)))
    return Raters(
        tuple(_describe(rater, own, kappas, same_scale) for rater, own in sorted(by_rater.items())),
        tuple(clusters for count, clusters in enumerate(clusterings, start=2) if len(clusters) == count),
    )


def pairwise_kappas(responses: Sequence[Mapping[str, float]]) -> Kappas:
    shared = defaultdict(list)
    for ratings in responses:
        for first, second in combinations(sorted(ratings), 2):
            shared[first, second].append((ratings[first], ratings[second]))
    kappas = {
        pair: quadratic_kappa(*np.array(ratings).T)
        for pair, ratings in sorted(shared.items())
        if len(ratings) >= MIN_SHARED_RESPONSES
    }
    return {pair: kappa for pair, kappa in kappas.items() if kappa is not None}


def cluster_raters(kappas: Kappas, count: int) -> tuple[Cluster, ...]:
    """Liscombe's (2007, section 5.6) greedy clustering.

    The least alike raters seed the clusters; each other rater joins the one with whose members they agree most.
    A rater who shares too few responses with anyone in a cluster is left out.
    """
    clusters = [[rater] for rater in min(kappas, key=kappas.__getitem__)]
    waiting = sorted({rater for pair in kappas for rater in pair} - {seed for (seed,) in clusters})
    while len(clusters) < count:
        seeds = [seed for (seed,) in clusters]
        likeness = {rater: kappa for rater in waiting if (kappa := _mean_kappa(rater, seeds, kappas)) is not None}
        if not likeness:
            break
        clusters.append([min(likeness, key=likeness.__getitem__)])
        waiting.remove(clusters[-1][0])
    placed_any = True
    while placed_any:
        placed_any = False
        for rater in list(waiting):
            fits = [(kappa, each) for each in clusters if (kappa := _mean_kappa(rater, each, kappas)) is not None]
            if fits:
                max(fits, key=lambda fit: fit[0])[1].append(rater)
                waiting.remove(rater)
                placed_any = True
    return tuple(_summarise(sorted(cluster), kappas) for cluster in sorted(clusters, key=len, reverse=True))


def _mean_kappa(rater: str, others: Sequence[str], kappas: Kappas) -> float | None:
    pairs = [(min(rater, other), max(rater, other)) for other in others]
    known = [kappas[pair] for pair in pairs if pair in kappas]
    return fmean(known) if known else None


def _summarise(raters: list[str], kappas: Kappas) -> Cluster:
    within = [kappas[pair] for pair in combinations(raters, 2) if pair in kappas]
    return Cluster(tuple(raters), fmean(within) if within else None, stdev(within) if len(within) > 1 else None)


def _describe(rater: str, cases: Sequence[Case], kappas: Kappas, same_scale: bool) -> Rater:
    shared = [case for case in cases if len(case.ratings) > 1]
    severity = Estimate(None)
    if shared:
        others = [fmean(value for name, value in case.ratings.items() if name != rater) for case in shared]
        gaps = np.subtract(others, [case.ratings[rater] for case in shared])
        speakers = np.array([case.speaker for case in shared])
        severity = bootstrap(lambda rows: {rater: float(gaps[rows].mean())}, speakers)[rater]
    own_kappas = [kappa for pair, kappa in kappas.items() if rater in pair]
    return Rater(
        rater,
        count=len(cases),
        mean=fmean(case.ratings[rater] for case in cases),
        shared=len(shared),
        severity=severity,
        below_machine=fmean(case.machine - case.ratings[rater] for case in cases) if same_scale else None,
        kappa=fmean(own_kappas) if own_kappas else None,
    )
