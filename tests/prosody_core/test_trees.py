from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from prosody_core import codec
from prosody_core.trees import Forest

ROWS = np.random.default_rng(0).normal(size=(400, 5))
LABELS = np.array(["a", "b", "c"])[(ROWS[:, :2] > 0).sum(axis=1)]


@pytest.mark.parametrize(
    "classifier",
    [
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(10, max_leaf_nodes=20, class_weight="balanced", random_state=0),
        ExtraTreesClassifier(10, min_samples_leaf=5, random_state=0),
    ],
)
def test_saved_trees_predict_as_scikit_learn_does(classifier):
    classifier.fit(ROWS[:200], LABELS[:200])
    forest = codec.from_json(codec.to_json(Forest.from_sklearn(classifier)), Forest)
    assert forest.classes == ("a", "b", "c")
    assert forest.probabilities(ROWS) == pytest.approx(classifier.predict_proba(ROWS), abs=1e-6)


@pytest.mark.parametrize("child", [0, 10_000])
def test_trees_that_loop_or_lead_nowhere_are_refused(child):
    forest = Forest.from_sklearn(DecisionTreeClassifier().fit(ROWS, LABELS))
    with pytest.raises(ValueError, match="inconsistent"):
        replace(forest, children=np.full_like(forest.children, child))
