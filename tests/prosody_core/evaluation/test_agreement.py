import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from prosody_core.evaluation import statistics
from prosody_core.evaluation.agreement import Case, measure_agreement, per_test_taker
from prosody_core.evaluation.bootstrap import bootstrap
from prosody_core.ratings.rated import RatingScale

FIRST = [1, 2, 2, 3, 3, 3, 4, 4, 2, 1, 3, 4, 2, 3]
SECOND = [2, 2, 3, 3, None, 4, 4, 3, 1, None, 2, 4, None, 1]
THIRD = [1, None, 3, None, None, 4, None, None, 2, None, None, 3, None, None]
MACHINE = [1.7, 2.2, 3.6, 2.9, 3.3, 3.1, 3.8, 3.4, 1.9, 2.6, 2.5, 3.9, 1.4, 2.8]
GROUPS = "abababaaabbbab"

# What RSMTool 12.0.0 gives for the scores above. Its degradation, on the doubly rated responses, is minus our drop.
RSMTOOL = {
    "r": 0.71494120,
    "kappa": 0.68318866,
    "exact": 0.64285714,  # RSMTool gives 0.571: it rounds one half point down, to the even score.
    "adjacent": 0.85714286,
    "smd": 0.14877881,
    "rmse": 0.69846771,
    "prmse": 0.91989520,
    "human_r": 0.57050127,
    "human_kappa": 0.55645161,
    "human_exact": 0.36363636,
    "human_adjacent": 0.90909091,
    "drop_r": -0.21038251,
    "drop_kappa": -0.19523259,
}


def cases(*raters):
    return [
        Case(str(row), FIRST[row], machine, {str(n): r[row] for n, r in enumerate(raters) if r[row]}, {"l1": group})
        for row, (machine, group) in enumerate(zip(MACHINE, GROUPS, strict=True))
    ]


def test_statistics_equal_rsmtools():
    found = measure_agreement(cases(FIRST, SECOND), scale=RatingScale())
    assert {name: found.statistics[name].value for name in RSMTOOL} == pytest.approx(RSMTOOL, abs=1e-8)
    assert [group.difference.value for group in found.subgroups] == pytest.approx([-0.0109518897, 0.0109518897])
    assert [group.r for group in found.subgroups] == pytest.approx([0.73571309, 0.71290180])
    assert found.rated_twice == 11


def test_prmse_with_three_raters_and_pooled_difference_equal_rsmtools():
    ratings = np.array([FIRST, SECOND, THIRD], dtype=float).T
    assert statistics.prmse(ratings, np.array(MACHINE)) == pytest.approx(0.8463322642719692)
    first, second = ratings[~np.isnan(ratings[:, 1]), :2].T
    assert statistics.standardised_mean_difference(first, second, pooled=True) == pytest.approx(-0.17264489)


def test_kappa_and_spearman_equal_the_classical_forms():
    human, machine = np.array(FIRST), np.round(MACHINE)
    assert statistics.quadratic_kappa(human, machine) == pytest.approx(
        cohen_kappa_score(human, machine, weights="quadratic")
    )
    assert statistics.spearman(human, machine) == pytest.approx(spearmanr(human, machine).statistic)


def test_a_severe_third_rater_lowers_human_kappa_but_not_human_r():
    found = measure_agreement(cases(FIRST, FIRST, [rating + 2 for rating in FIRST]), scale=RatingScale()).statistics
    assert found["human_r"].value == pytest.approx(1)
    assert found["human_exact"].value == pytest.approx(1 / 3)
    assert found["drop_r"].value == pytest.approx(1 - RSMTOOL["r"])


def test_half_bands_agree_by_half_bands():
    human, machine = np.array([6.0, 6.5, 7.0]), np.array([6.2, 7.1, 5.9])
    assert statistics.agreement(human, machine, step=0.5) == pytest.approx(1 / 3)
    assert statistics.agreement(human, machine, step=0.5, tolerance=1) == pytest.approx(2 / 3)


@pytest.mark.parametrize("scores", [[], [3.0], [0.1, 0.1, 0.1]])
def test_undefined_is_none(scores):
    scores = np.array(scores)
    assert statistics.pearson(scores, scores) is None
    assert statistics.spearman(scores, scores) is None
    assert statistics.quadratic_kappa(scores, scores) is None
    assert statistics.standardised_mean_difference(scores, scores) is None
    assert statistics.subgroup_difference(scores, scores, scores > 0) is None
    assert statistics.prmse(np.column_stack([scores, scores]), scores) is None


def test_other_scales_get_only_what_no_scale_affects():
    found = measure_agreement(cases(FIRST, SECOND), scale=RatingScale(), same_scale=False).statistics
    assert {name for name in found if not name.startswith("human_")} == {"r", "spearman", "drop_r"}


def test_intervals_match_theory_and_do_not_narrow_when_a_speaker_is_repeated():
    values = np.random.default_rng(1).normal(size=100)
    once = bootstrap(lambda rows: {"mean": values[rows].mean()}, np.arange(100))["mean"]
    repeated = bootstrap(lambda rows: {"mean": values.repeat(9)[rows].mean()}, np.arange(100).repeat(9))["mean"]
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_few_speakers_give_no_interval_and_no_subgroup():
    found = measure_agreement(cases(FIRST)[:4], scale=RatingScale())
    assert found.statistics["r"].value is not None
    assert found.statistics["r"].low is None
    assert (found.subgroups, found.subgroups_left_out) == ((), 2)


def test_a_test_taker_is_the_mean_of_their_responses():
    first = Case("ana", 2, 3, {"x": 1, "y": 3, "z": 2}, {"l1": "es", "device": "phone"})
    second = Case("ana", 4, 4, {"x": 4, "z": 4}, {"l1": "es", "device": "laptop"})
    assert per_test_taker([first, second]) == [Case("ana", 3, 3.5, {"0": 2.5, "1": 3.5}, {"l1": "es"})]


def test_exact_agreement_counts_steps_from_the_bottom_of_the_scale():
    human, machine = np.array([1.0, 3, 5, 7, 3]), np.array([1.9, 2.1, 5.9, 6.0, 4.0])
    assert statistics.agreement(human, machine, low=1, step=2) == pytest.approx(4 / 5)


@pytest.mark.parametrize("text", ["1-4", "1-7:2", "ielts", "cefr", "0-1:0.1"])
def test_statistics_round_as_levels_do(text):
    scale = RatingScale.parse(text)
    scores = np.arange(scale.low, scale.high, 0.01).round(2)
    points = np.array(scale.points)[statistics.nearest_point(scores, low=scale.low, step=scale.step)]
    assert points.tolist() == [scale.to_model_scale().level(score) for score in scores]
