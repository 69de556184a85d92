"""Small statistics that give None, never 0 or NaN, where there is too little to measure."""

import numpy as np


def ratio(amount: float, total: float) -> float | None:
    return float(amount / total) if total > 0 else None


def mean(values: np.ndarray) -> float | None:
    """Of the values that are not NaN."""
    known = values[~np.isnan(values)]
    return ratio(known.sum(), len(known))


def deviation(values: np.ndarray) -> float | None:
    """The population standard deviation of two values or more."""
    return float(values.std()) if len(values) > 1 else None


def spread(values: np.ndarray) -> float | None:
    return float(np.ptp(values)) if len(values) else None


def spacing(positions: np.ndarray) -> float | None:
    """The mean step from each position to the next."""
    return mean(np.diff(positions))


def varco(durations: np.ndarray) -> float | None:
    """100 times the standard deviation over the mean (Dellwo, 2006)."""
    return ratio(100 * durations.std(), durations.mean()) if len(durations) > 1 else None


def npvi(durations: np.ndarray, joins_next: np.ndarray) -> float | None:
    """The normalised pairwise variability index (Grabe and Low, 2002), over the neighbours that join."""
    first, second = durations[:-1][joins_next], durations[1:][joins_next]
    return mean(200 * np.abs(first - second) / (first + second))


def slope(causes: np.ndarray, effects: np.ndarray) -> float | None:
    """Of the least-squares line through the three or more pairs whose cause is not NaN."""
    known = ~np.isnan(causes)
    if known.sum() < 3:
        return None
    centred = causes[known] - causes[known].mean()
    return ratio(centred @ effects[known], round(centred @ centred, 9))


def mean_deviation(values: np.ndarray) -> float | None:
    """The mean distance from their mean, of two or more values that are not NaN."""
    known = values[~np.isnan(values)]
    return mean(np.abs(known - known.mean())) if len(known) > 1 else None


def contrast(values: np.ndarray, these: np.ndarray, those: np.ndarray) -> float | None:
    """The mean where one mask holds, less the mean where the other does."""
    high, low = mean(values[these]), mean(values[those])
    return None if high is None or low is None else high - low


def correlation(expected: np.ndarray, found: np.ndarray, *, noise: float) -> float | None:
    """Pearson's r over three or more pairs without NaN, with the variance of `noise` added to that of `found`."""
    known = ~np.isnan(expected + found)
    if known.sum() < 3:
        return None
    centred = expected[known] - expected[known].mean()
    spreads = round(centred.std(), 9) * np.hypot(found[known].std(), noise)
    return ratio(centred @ found[known] / known.sum(), spreads)


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> float | None:
    """Of the values that are not NaN."""
    return ratio(np.nansum(values * weights), weights @ ~np.isnan(values))


def steadied(figure: float | None, count: float, typical: float, prior: float) -> float | None:
    """A figure from `count` values, averaged with `prior` more that are `typical`."""
    return None if figure is None else float((count * figure + prior * typical) / (count + prior))


def neighbours_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """For each value, the mean of the others within `reach` that are not NaN."""
    window = np.r_[np.ones(reach), 0, np.ones(reach)]
    totals, counts = (
        np.convolve(np.pad(each, 1), window)[reach + 1 : -reach - 1]
        for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))
