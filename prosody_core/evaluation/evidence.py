"""The evidence on a model: plain data that names no test-taker and no response."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation.agreement import Agreement, Case, measure_agreement, per_test_taker
from prosody_core.evaluation.bootstrap import CONFIDENCE
from prosody_core.evaluation.raters import Raters, describe_raters
from prosody_core.evaluation.statistics import nearest_point
from prosody_core.model.scores import Scale, Scores
from prosody_core.ratings.rated import SCORES, Rated, RatingScale

OUTDATED = Notice("outdated_features", "The stored features are of another version than the model needs.")
AUDIT, EVERY_RATING, TRAINING = "audit", "all", "training"
BASES = {AUDIT: "Random audit", EVERY_RATING: "All new ratings", TRAINING: "Training report"}
"""The ratings that a report on a platform's model may rest on, the most trustworthy first."""
ADULT_AGE = 18
GRID_CELLS = 40
MOST_BARS = 21

Points = tuple[tuple[float, float, int], ...]
"""Human score, machine score, and how many cases fall in that cell of the grid."""


@dataclass(frozen=True)
class Prediction:
    """As much of `Scores` as is compared with ratings."""

    values: dict[str, float | None]
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class ScoreEvidence:
    responses: Agreement
    test_takers: Agreement
    raters: Raters
    response_points: Points
    test_taker_points: Points
    distribution: tuple[tuple[float, int, int], ...]
    """For each point of the scale, how many human and how many machine scores round to it."""


@dataclass(frozen=True)
class Evidence:
    model: str
    model_scale: Scale
    rating_scale: RatingScale
    method: str
    """Which ratings these are, and whether the model has seen them."""
    rated: int
    unscored: dict[str, int]
    """How many rated responses have no machine score, by reason."""
    scores: dict[str, ScoreEvidence]
    basis: str | None = None
    """One of `BASES`; None for a folder."""

    @property
    def same_scale(self) -> bool:
        return self.rating_scale.matches(self.model_scale)

    @property
    def scored(self) -> int:
        return self.rated - sum(self.unscored.values())

    @property
    def preamble(self) -> list[str]:
        """What a reader must know before the figures."""
        reasons = ", ".join(f"{count:,} {code}" for code, count in self.unscored.items())
        sentences = [
            self.method,
            f"{self.scored:,} of {self.rated:,} rated responses have a machine score"
            + (f" (the rest: {reasons})" if reasons else "")
            + f". The rating scale is {self.rating_scale}.",
        ]
        if outdated := self.unscored.get(OUTDATED.code):
            sentences.append(explain_outdated(outdated))
        if not self.same_scale:
            sentences.append(
                f"The model scores from {self.model_scale.low:g} to {self.model_scale.high:g}, so only statistics "
                "that do not depend on the scale are given."
            )
        return [*sentences, f"Brackets hold {CONFIDENCE:.0%} confidence intervals, from resampling test-takers."]

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Evidence:
        return msgspec.convert(data, cls)


def explain_outdated(count: int) -> str:
    return (
        f"Rated responses left out because an earlier release measured them: {count:,}. Rescoring brings up to date "
        "those whose audio is kept. Those whose audio is gone can neither train nor test this model."
    )


def gather_evidence(
    rated: Sequence[Rated],
    verdicts: Sequence[Scores | Prediction | Notice],
    *,
    model: str,
    model_scale: Scale,
    rating_scale: RatingScale,
    method: str,
) -> Evidence:
    """Compare each response's verdict with its ratings. Raises `InputError` if no response has both."""
    same_scale = rating_scale.matches(model_scale)
    scores = {}
    for score in SCORES:
        cases = collect_cases(score, rated, verdicts)
        if cases:
            test_takers = per_test_taker(cases)
            scores[score] = ScoreEvidence(
                responses=measure_agreement(cases, scale=rating_scale, same_scale=same_scale),
                test_takers=measure_agreement(test_takers, scale=rating_scale, same_scale=same_scale),
                raters=describe_raters(cases, same_scale=same_scale),
                response_points=_points(cases, rating_scale, model_scale),
                test_taker_points=_points(test_takers, rating_scale, model_scale),
                distribution=_distribution(cases, rating_scale) if same_scale else (),
            )
    unscored = Counter(verdict.code for verdict in verdicts if isinstance(verdict, Notice))
    if not scores:
        reasons = "".join(f"; {count} {code}" for code, count in unscored.items())
        advice = f" {explain_outdated(unscored[OUTDATED.code])}" if unscored[OUTDATED.code] else ""
        raise InputError(
            f"No response has both a rating on the scale of {rating_scale} and a machine score{reasons}.{advice}"
        )
    return Evidence(model, model_scale, rating_scale, method, len(rated), dict(unscored), scores)


def collect_cases(score: str, rated: Sequence[Rated], verdicts: Sequence[Scores | Prediction | Notice]) -> list[Case]:
    """The responses that have both a human and a machine value for `score`."""
    cases = []
    for people, verdict in zip(rated, verdicts, strict=True):
        human = people.reference(score)
        if human is None or isinstance(verdict, Notice) or (machine := verdict.values.get(score)) is None:
            continue
        ratings = dict(sorted(people.ratings.get(score, {}).items())) or {"": human}
        groups = dict(_tidy_group(name, value) for name, value in people.groups.items())
        interval = verdict.interval if score == "delivery" else None
        cases.append(Case(people.speaker, human, machine, ratings, groups, interval))
    return cases


def _tidy_group(name: str, value: str) -> tuple[str, str]:
    name, value = name.casefold(), value.casefold()
    if name == "age" and (years := re.fullmatch(r"(\d{1,3})([.,]\d+)?", value)):
        return name, "adult" if int(years[1]) >= ADULT_AGE else "child"
    return name, value


def _points(cases: Sequence[Case], rating_scale: RatingScale, model_scale: Scale) -> Points:
    def cells(scores: list[float], scale: Scale | RatingScale) -> list[float]:
        return _rounded(scores, scale.low, (scale.high - scale.low) / GRID_CELLS)

    human, machine = [case.human for case in cases], [case.machine for case in cases]
    counts = Counter(zip(cells(human, rating_scale), cells(machine, model_scale), strict=True))
    return tuple((*place, count) for place, count in sorted(counts.items()))


def _distribution(cases: Sequence[Case], scale: RatingScale) -> tuple[tuple[float, int, int], ...]:
    width = max(scale.step, (scale.high - scale.low) / (MOST_BARS - 1))
    human = Counter(_rounded([case.human for case in cases], scale.low, width))
    machine = Counter(_rounded([case.machine for case in cases], scale.low, width))
    bars = dict.fromkeys(_rounded([*np.arange(scale.low, scale.high, width), scale.high], scale.low, width))
    return tuple((bar, human[bar], machine[bar]) for bar in bars)


def _rounded(scores: list[float], low: float, step: float) -> list[float]:
    return [round(low + index * step, 6) for index in nearest_point(np.array(scores), low=low, step=step).tolist()]
