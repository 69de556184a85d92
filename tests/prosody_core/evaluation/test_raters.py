import numpy as np
import pytest

from prosody_core.evaluation.agreement import Case
from prosody_core.evaluation.raters import cluster_raters, describe_raters


def test_severity_is_measured_against_the_others_on_shared_responses():
    shared = [Case(str(n), n, n, {"harsh": n - 1, "kind": n + 1, "plain": n}, {}) for n in range(12)]
    alone = [Case("x", 9, 9, {"harsh": 9}, {}), Case("y", 3, 5, {"solo": 3}, {})]
    harsh, kind, plain, solo = describe_raters(shared + alone).raters
    assert [rater.severity.value for rater in (harsh, kind, plain, solo)] == [1.5, -1.5, 0, None]
    assert (harsh.count, harsh.shared) == (13, 12)
    assert (solo.below_machine, solo.kappa) == (2, None)


def test_raters_who_listen_for_the_same_thing_form_a_cluster():
    random = np.random.default_rng(0)
    cases = []
    for row, (speed, tune) in enumerate(random.normal(size=(60, 2))):
        heard = {"a": speed, "b": tune, "c": speed, "d": tune, "e": speed}
        cases.append(Case(str(row), 0, 0, {name: x + random.normal(0, 0.3) for name, x in heard.items()}, {}))
    clusterings = describe_raters(cases).clusterings
    assert [len(clusters) for clusters in clusterings] == [2, 3, 4]
    assert [cluster.raters for cluster in clusterings[0]] == [("a", "c", "e"), ("b", "d")]


def test_clustering_worked_by_hand():
    kappas = {("a", "b"): 0.1, ("a", "c"): 0.8, ("a", "d"): 0.5, ("b", "c"): 0.3, ("b", "d"): 0.4, ("c", "d"): 0.2}
    # a and b are the seeds, and c joins a. Then d has (0.5 + 0.2) / 2 with those two, but 0.4 with b.
    two = cluster_raters(kappas, 2)
    assert [(cluster.raters, cluster.mean_kappa) for cluster in two] == [(("a", "c"), 0.8), (("b", "d"), 0.4)]
    # The third seed is d, whose mean with a and b is below c's.
    assert [cluster.raters for cluster in cluster_raters(kappas, 3)] == [("a", "c"), ("b",), ("d",)]


def test_a_rater_known_only_through_a_later_one_still_joins():
    kappas = {("x", "y"): 0.1, ("x", "z"): 0.9, ("a", "z"): 0.7}
    largest = cluster_raters(kappas, 2)[0]
    assert (largest.raters, largest.mean_kappa) == (("a", "x", "z"), pytest.approx(0.8))
