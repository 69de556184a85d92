"""scikit-learn's decision trees and forests as plain data, applied with NumPy alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees' nodes, one after another. A leaf is its own child on both sides."""

    classes: tuple[str, ...]
    inputs: int
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    """Shaped (nodes, 2): where to go if the feature is at most the threshold, and where if it is above."""
    shares: np.ndarray
    """Shaped (nodes, classes)."""

    def __post_init__(self) -> None:
        count = len(self.feature)
        own = np.arange(count)[:, np.newaxis]
        shapes = (self.threshold.shape, self.children.shape, self.shares.shape)
        indices = ((self.roots, count), (self.children, count), (self.feature, self.inputs))
        if (
            shapes != ((count,), (count, 2), (count, len(self.classes)))
            or not all(at.dtype.kind == "i" and at.size and 0 <= at.min() <= at.max() < end for at, end in indices)
            or (self.children < own).any()  # Only ever moving on is what makes the descent end.
        ):
            raise ValueError("the trees are inconsistent")

    @classmethod
    def from_sklearn(cls, classifier: Any) -> Forest:
        """From a decision tree, random forest or extra-trees classifier that was fitted without missing values."""
        trees = [estimator.tree_ for estimator in getattr(classifier, "estimators_", [classifier])]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack((tree.children_left, tree.children_right))
            children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, np.newaxis], pairs))
        return cls(
            classes=tuple(map(str, classifier.classes_)),
            inputs=int(classifier.n_features_in_),
            roots=roots.astype(np.int32),
            feature=np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            children=np.concatenate(children).astype(np.int32),
            shares=np.concatenate([tree.value[:, 0] for tree in trees]).astype(np.float32),
        )

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Shaped (rows, classes), as `predict_proba` gives."""
        rows = np.asarray(rows, np.float32)  # scikit-learn compares at this precision.
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            above = np.take_along_axis(rows, self.feature[nodes], axis=1) > self.threshold[nodes]
            following = self.children[nodes, above.astype(int)]
            if (following == nodes).all():
                return self.shares[nodes].mean(axis=1)
            nodes = following
