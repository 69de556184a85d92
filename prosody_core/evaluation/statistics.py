"""Agreement statistics, by RSMTool's definitions. Each is None where it is undefined.

Only the rounding of half points differs: see `nearest_point`.
`human` and `machine` hold one score per response.
"""

import numpy as np

_CONSTANT_RANGE = 1e-9


def pearson(human: np.ndarray, machine: np.ndarray) -> float | None:
    if not (_varies(human) and _varies(machine)):
        return None
    human, machine = human - human.mean(), machine - machine.mean()
    return float(np.clip(human @ machine / np.sqrt((human @ human) * (machine @ machine)), -1, 1))


def spearman(human: np.ndarray, machine: np.ndarray) -> float | None:
    return pearson(_ranks(human), _ranks(machine))


def quadratic_kappa(human: np.ndarray, machine: np.ndarray) -> float | None:
    """Haberman's form, which needs no rounding and equals Cohen's weighted kappa on whole scores."""
    if len(human) < 2:
        return None
    by_chance = human.var() + machine.var() + (human.mean() - machine.mean()) ** 2
    return float(1 - np.mean((human - machine) ** 2) / by_chance) if by_chance > _CONSTANT_RANGE else None


def nearest_point(scores: np.ndarray, *, low: float, step: float) -> np.ndarray:
    """The index of each score's nearest point on a scale that starts at `low`.

    Halfway rounds up, as a score on a cut is in the level above. Every table and chart rounds by this rule.
    """
    return np.floor(np.round((scores - low) / step, 9) + 0.5).astype(int)


def agreement(
    human: np.ndarray, machine: np.ndarray, *, low: float = 0, step: float = 1, tolerance: int = 0
) -> float | None:
    """The share of responses whose scores round to points of the scale that are at most `tolerance` steps apart."""
    if not len(human):
        return None
    apart = nearest_point(human, low=low, step=step) - nearest_point(machine, low=low, step=step)
    return float(np.mean(np.abs(apart) <= tolerance))


def root_mean_squared_error(human: np.ndarray, machine: np.ndarray) -> float | None:
    return float(np.sqrt(np.mean((machine - human) ** 2))) if len(human) else None


def standardised_mean_difference(human: np.ndarray, machine: np.ndarray, *, pooled: bool = False) -> float | None:
    """Machine minus human, in human standard deviations; `pooled` is for comparing two humans."""
    if not (_varies(human) or (pooled and _varies(machine))):
        return None
    variance = (human.var(ddof=1) + machine.var(ddof=1)) / 2 if pooled else human.var(ddof=1)
    return float((machine.mean() - human.mean()) / np.sqrt(variance))


def subgroup_difference(human: np.ndarray, machine: np.ndarray, members: np.ndarray) -> float | None:
    """The difference of standardised means for the boolean mask `members`. Positive favours the group."""
    if not (members.any() and _varies(human) and _varies(machine)):
        return None
    machine_standing = (machine[members].mean() - machine.mean()) / machine.std(ddof=1)
    human_standing = (human[members].mean() - human.mean()) / human.std(ddof=1)
    return float(machine_standing - human_standing)


def prmse(ratings: np.ndarray, machine: np.ndarray) -> float | None:
    """Proportional reduction in mean squared error for the true score, which raters' errors do not limit.

    `ratings` is shaped (responses, ratings), with NaN where a response has fewer.
    """
    counts = np.sum(~np.isnan(ratings), axis=1)
    responses, total = len(counts), counts.sum()
    if responses < 2 or total == responses:
        return None
    means = np.nansum(ratings, axis=1) / counts
    error_variance = np.nansum((ratings - means[:, None]) ** 2) / (total - responses)
    between = counts @ (means - counts @ means / total) ** 2
    true_variance = (between - (responses - 1) * error_variance) / (total - counts @ counts / total)
    squared_error = (counts @ (means - machine) ** 2 - responses * error_variance) / total
    return float(1 - squared_error / true_variance) if true_variance > _CONSTANT_RANGE else None


def _varies(scores: np.ndarray) -> bool:
    return len(scores) > 1 and bool(np.ptp(scores) > _CONSTANT_RANGE)


def _ranks(scores: np.ndarray) -> np.ndarray:
    """Tied scores share their mean rank."""
    _, positions, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[positions]
