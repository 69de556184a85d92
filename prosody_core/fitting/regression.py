"""Ridge regression whose weights are drawn towards expected values and cannot fall below a floor."""

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge


def constrained_ridge(
    design: np.ndarray,
    targets: np.ndarray,
    *,
    expected: np.ndarray,
    lowest: np.ndarray,
    stiffness: np.ndarray | float,
    row_weights: np.ndarray | None = None,
) -> np.ndarray:
    """The `w >= lowest` that minimises `row_weights @ (targets - design @ w)**2 + sum(stiffness * (w - expected)**2)`.

    `design` is shaped (rows, columns). There is no intercept.
    """
    # The penalty enters as one more row for each column, which says that its weight is the expected one.
    penalty = np.sqrt(stiffness) * np.eye(len(expected))
    fit = LinearRegression(positive=True, fit_intercept=False).fit(
        np.vstack([design, penalty]),
        np.concatenate([targets - design @ lowest, penalty @ (expected - lowest)]),
        sample_weight=None if row_weights is None else np.concatenate([row_weights, np.ones(len(expected))]),
    )
    return np.asarray(lowest + fit.coef_)


def fit_terms(
    named: np.ndarray,
    vectors: np.ndarray | None,
    targets: np.ndarray,
    *,
    expected: np.ndarray,
    stiffness: float,
    least_share: float = 0.5,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights for the `named` columns and for the vectors, fitted together.

    The first are drawn towards `expected` by `stiffness`, and never fall under `least_share` of it. The second are
    drawn towards 0 by a penalty of 1, so their scale sets its strength, and may have either sign.
    """
    problem = np.column_stack([named, targets])
    if vectors is not None:
        # Ridge is linear in its targets: fitting it to every column leaves a small problem in the named weights.
        explained = Ridge(1.0, fit_intercept=False).fit(vectors, problem).coef_.T
        problem = np.vstack([problem - vectors @ explained, explained])
    weights = constrained_ridge(
        problem[:, :-1], problem[:, -1], expected=expected, lowest=least_share * expected, stiffness=stiffness
    )
    return weights, np.empty(0) if vectors is None else explained @ np.r_[-weights, 1]
