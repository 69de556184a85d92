"""The rows of the default model's regressions."""

from collections.abc import Callable, Sequence

import numpy as np

from prosody_core.features.types import Features
from prosody_core.training.contrasts import ANCHORS, CONTRASTS, Contrast
from prosody_core.training.corpus import Ratings
from prosody_core.training.examples import Example, median_ratings

RATED_SCORES = ("fluency", "delivery", "pronunciation")
"""The others follow the delivery rating, which covers intonation and rhythm together."""

_CLIP_WEIGHT = np.sqrt(0.5)
"""Each clip is there twice: without its text, and with it."""
_SPEAKER_WEIGHT = 10.0
"""Of the row for each speaker's mean. Without it, the mean of a speaker's short answers lies too near the average."""
_JOINED_WEIGHT = 0.7
"""Of each clip in a joined answer, which is fitted to their mean rating. Without it, long answers score too low."""

Columns = Callable[[Sequence[Features]], np.ndarray]


class Rows:
    """For one score: the rated clips, each speaker's mean, the joined answers, the natives, then the contrasts."""

    def __init__(self, examples: Sequence[Example], ratings: Ratings, score: str) -> None:
        def of_kind(*kinds: str) -> list[Example]:
            return [example for example in examples if example.kind in kinds]

        is_rated, anchor = score in RATED_SCORES, ANCHORS.get(score)
        self._clips = of_kind("rated", "transcribed")
        self.typical, targets = _targets(self._clips, ratings, score if is_rated else "delivery")
        speakers = np.unique([example.speaker for example in self._clips], return_inverse=True)[1]
        members = np.arange(speakers.max() + 1)[:, None] == speakers
        self._by_speaker = (_SPEAKER_WEIGHT * is_rated * members / members.sum(axis=1, keepdims=True)).astype("f")

        target_of = {example.clips[0]: target for example, target in zip(self._clips, targets, strict=True)}
        self._answers: list[tuple[Example, float, float]] = []
        """Each with its weight and its target."""
        for example in of_kind("joined") if is_rated else ():
            if known := [target_of[clip] for clip in example.clips if clip in target_of]:
                self._answers.append((example, _JOINED_WEIGHT * np.sqrt(len(known)), float(np.mean(known))))
        if anchor:
            self._answers += [(example, anchor.weight, anchor.score - self.typical) for example in of_kind("native")]
        self._altered = [(example, contrast) for contrast in CONTRASTS[score] for example in of_kind(contrast.kind)]
        self.targets = np.r_[
            _CLIP_WEIGHT * targets,
            self._by_speaker @ targets,
            [weight * target for _, weight, target in self._answers],
            [_weight(example, contrast) * contrast.points for example, contrast in self._altered],
        ]

    def of(self, columns: Columns, *, terms: str) -> np.ndarray:
        """The design, in the order of `targets`. `terms` says which contrasts the `columns` take part in."""
        clips = columns([example.features for example in self._clips])
        centre = clips.mean(axis=0)
        rows = [_CLIP_WEIGHT * (clips - centre), self._by_speaker @ (clips - centre)]
        rows += [weight * (columns([example.features]) - centre) for example, weight, _ in self._answers]
        compared = columns([each for example, _ in self._altered for each in (example.features, *example.originals)])
        first = 0
        for example, contrast in self._altered:
            stop = first + 1 + len(example.originals)
            original = np.average(
                compared[first + 1 : stop], axis=0, weights=[each.speech_seconds for each in example.originals]
            )
            rows.append((compared[first] - original) * _weight(example, contrast) * (contrast.terms in ("all", terms)))
            first = stop
        return np.vstack(rows, dtype=np.float32)


def _weight(example: Example, contrast: Contrast) -> float:
    """A copy of several clips counts as several. `joined` compares unlike things, and stays one row."""
    return float(contrast.weight * (1 if contrast.kind == "joined" else np.sqrt(max(len(example.clips), 1))))


def _targets(rated: Sequence[Example], ratings: Ratings, name: str) -> tuple[float, np.ndarray]:
    """The typical median, and each distance from it. Blending in the raters' mean takes out some rounding."""
    medians = blend = median_ratings(rated, name)
    column = RATED_SCORES.index(name)
    panels = [np.array(ratings[example.clips[0].path]) for example in rated]
    if all(panel.shape[1] > column for panel in panels):
        blend = (medians + [panel[:, column].mean() for panel in panels]) / 2
    return round(float(medians.mean()), 3), (blend - blend.mean()) * medians.std() / blend.std()
