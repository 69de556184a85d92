"""Which cues each speaker uses consistently, by Pon-Barry and Nelakurthi's shallow trees."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from prosody_core.states.classifier import stack_numbers
from prosody_core.states.examples import Example
from prosody_core.states.training import tabulate

MIN_CLIPS_PER_TREE = 6
MIN_TREES = 3
TREE_DEPTH = 3
MAX_RANDOM_PARTS = 6
MIN_AGREEMENT = 2 / 3
MIN_EXPLAINED = 0.1


@dataclass(frozen=True)
class SpeakerCues:
    speaker: str
    clips: int
    trees: int = 0
    explained: float | None = None
    """The share of the labels' variance that the speaker's own trees explain in the clips they did not see."""
    cue: str | None = None
    """The family of cues at the root of most trees, if they agree and beat guessing."""
    measure: str | None = None
    """Its commonest member."""


def speaker_cues(examples: Sequence[Example], *, graded: bool = False) -> list[SpeakerCues]:
    """A tree per speaker and text where texts recur, and otherwise per speaker and random part of their clips."""
    *_, targets = tabulate([example.clip for example in examples], graded=graded)
    by_speaker = defaultdict(list)
    for index, example in enumerate(examples):
        by_speaker[example.clip.speaker].append(index)
    return [_one_speaker([examples[i] for i in own], targets[own]) for _, own in sorted(by_speaker.items())]


def _one_speaker(examples: list[Example], targets: np.ndarray) -> SpeakerCues:
    speaker, names = examples[0].clip.speaker, tuple(examples[0].cues.measures)
    parts = _parts(examples, targets)
    if len(parts) < MIN_TREES:
        return SpeakerCues(speaker, len(examples))
    numbers = np.nan_to_num(stack_numbers([example.cues for example in examples], names, 0))
    roots, predicted, predictions = [], np.zeros_like(targets), np.zeros((len(targets), 1))
    for part in parts:
        tree = DecisionTreeRegressor(max_depth=TREE_DEPTH, random_state=0).fit(numbers[part], targets[part])
        roots += [names[tree.tree_.feature[0]]] if tree.tree_.node_count > 1 else []
        unseen = np.setdiff1d(np.arange(len(targets)), part)
        predicted[unseen] += tree.predict(numbers[unseen]).reshape(len(unseen), -1)
        predictions[unseen] += 1
    explained = 1 - float(((predicted / predictions - targets) ** 2).mean(axis=0).sum() / targets.var(axis=0).sum())
    families = Counter(root.partition("_")[0] for root in roots)
    for family, count in families.items():
        if count >= MIN_AGREEMENT * len(parts) and explained >= MIN_EXPLAINED:
            [(measure, _)] = Counter(root for root in roots if root.startswith(family)).most_common(1)
            return SpeakerCues(speaker, len(examples), len(parts), explained, family, measure)
    return SpeakerCues(speaker, len(examples), len(parts), explained)


def _parts(examples: list[Example], targets: np.ndarray) -> list[np.ndarray]:
    """Disjoint groups of clips whose labels vary."""
    fewest = max(MIN_CLIPS_PER_TREE, 2 * targets.shape[1])

    def usable(parts: list[np.ndarray]) -> list[np.ndarray]:
        return [part for part in parts if len(part) >= fewest and np.ptp(targets[part], axis=0).any()]

    texts = np.array([example.clip.text.casefold() for example in examples])
    if len(by_text := usable([np.flatnonzero(texts == text) for text in np.unique(texts)])) >= MIN_TREES:
        return by_text
    count = min(len(examples) // fewest, MAX_RANDOM_PARTS)
    # Dealing the clips out in order of their labels gives every part the same mix.
    order = np.lexsort(targets.T)
    return usable([order[first::count] for first in range(count)])
