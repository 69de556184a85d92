"""How well a platform's models agree with its raters.

There are up to three reports on a model. The headline is the first of them that rests on enough test-takers.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Count, Exists, OuterRef

from prosody_core.errors import InputError, Notice
from prosody_core.evaluation import statistics
from prosody_core.evaluation.evidence import AUDIT, EVERY_RATING, OUTDATED, TRAINING, Evidence, gather_evidence
from prosody_core.model.model import Model
from prosody_core.model.scores import Scores
from prosody_core.ratings.rated import Rated
from scoring.modelling.rated import by_response, stored_features
from scoring.modelling.stored import NO_FEATURES, load_model, score_stored
from scoring.models import Platform, Rating, Response, SeenTestTaker, StoredModel
from scoring.models.ratings import Ratings
from scoring.records.ratings.queries import counted_ratings

FEWEST_RESPONSES = 30
FEWEST_TEST_TAKERS = 20
"""Intervals come from resampling test-takers, and are too narrow with fewer."""
QUICK_RATINGS = 1000

_ENOUGH = f"{FEWEST_RESPONSES} responses by {FEWEST_TEST_TAKERS} test-takers"


def model_evidence(platform: Platform, stored: StoredModel | None, basis: str | None = None) -> Evidence:
    """A report on a model, or on the default for None. With no `basis`, the headline. Raises `InputError`."""
    if basis == TRAINING:
        return stored_evidence(stored)
    model = load_model(platform, stored)
    for tried in [basis] if basis else [AUDIT, EVERY_RATING]:
        ratings = _unseen_ratings(platform, stored, tried)
        rated = by_response(platform, ratings)
        verdicts = [_verdict(data, model) for data in stored_features(rated)]
        scored = [each for each, verdict in zip(rated.values(), verdicts, strict=True) if isinstance(verdict, Scores)]
        if is_enough := _is_enough(scored):
            break
    if not (is_enough or basis) and stored and stored.evidence:
        training = stored_evidence(stored)
        waiting = f"New ratings take its place once they cover {_ENOUGH} whom it was not fitted on ({_size(scored)})."
        return replace(training, method=f"{training.method} {waiting}")
    method = _describe(platform, ratings, tried)
    if not is_enough:
        method += f" These figures are unsure until they cover {_ENOUGH} ({_size(scored)})."
    evidence = gather_evidence(
        list(rated.values()),
        verdicts,
        model=model.name,
        method=method,
        model_scale=model.scale,
        rating_scale=platform.rating_scale,
    )
    return replace(evidence, basis=tried)


def stored_evidence(stored: StoredModel | None) -> Evidence:
    """What was measured on held-out test-takers when the model was fitted."""
    if stored is None or stored.evidence is None:
        raise InputError(f"{stored or 'The default model'} was fitted elsewhere, and its report did not come with it.")
    return replace(Evidence.from_dict(stored.evidence), basis=TRAINING)


def quick_agreement(platform: Platform) -> dict[str, Any] | None:
    """The headline figures for the active model's stored scores. None until there are enough ratings."""
    model, scale = platform.load_model(), platform.rating_scale
    for basis in (AUDIT, EVERY_RATING):
        ratings = _unseen_ratings(platform, platform.active_model, basis).filter(response__machine_model=model.name)
        rated = by_response(platform, ratings, newest=QUICK_RATINGS)
        if _is_enough(rated.values()):
            break
    else:
        return None
    scores: dict[UUID, float] = dict(Response.objects.filter(pk__in=rated).values_list("pk", "machine_score__delivery"))
    human, machine = np.array([(rated[pk].reference("delivery"), score) for pk, score in scores.items()]).T
    same_scale, points = scale.matches(model.scale), {"low": scale.low, "step": scale.step}
    return {
        "responses": len(scores),
        "is_audit": basis == AUDIT,
        "r": statistics.pearson(human, machine),
        "kappa": statistics.quadratic_kappa(human, machine) if same_scale else None,
        "exact": statistics.agreement(human, machine, **points, tolerance=0) if same_scale else None,
        "adjacent": statistics.agreement(human, machine, **points, tolerance=1) if same_scale else None,
    }


def _unseen_ratings(platform: Platform, stored: StoredModel | None, basis: str) -> Ratings:
    """Of test-takers whom the model was not fitted on. Every rating of an audited response belongs to the audit."""
    ratings = counted_ratings(platform)
    if stored:
        ratings = ratings.exclude(
            response__test_taker__in=SeenTestTaker.objects.filter(model=stored).values("test_taker")
        )
    if basis == AUDIT:
        drawn = Rating.objects.filter(response=OuterRef("response"), queued_for=Rating.QueuedFor.AUDIT)
        ratings = ratings.filter(Exists(drawn))
    return ratings


def _verdict(data: bytes | None, model: Model) -> Scores | Notice:
    verdict = score_stored(data, model, min_speech_seconds=0)
    return OUTDATED if data and verdict == NO_FEATURES else verdict


def _is_enough(rated: Collection[Rated]) -> bool:
    return len(rated) >= FEWEST_RESPONSES and len({each.speaker for each in rated}) >= FEWEST_TEST_TAKERS


def _size(rated: Collection[Rated]) -> str:
    return f"responses: {len(rated):,}, test-takers: {len({each.speaker for each in rated}):,}"


def _describe(platform: Platform, ratings: Ratings, basis: str) -> str:
    source = "The random audit" if basis == AUDIT else "All ratings"
    sentences = [f"{source} of {platform}'s test-takers, none of whom the model was fitted on."]
    counts = dict(ratings.order_by().values_list("queued_for").annotate(Count("pk")))
    if basis != AUDIT and counts.keys() - {"", Rating.QueuedFor.AUDIT}:
        reasons = [*Rating.QueuedFor.choices, ("", "Not queued")]
        listed = ", ".join(f"{label.lower()} {counts[reason]:,}" for reason, label in reasons if reason in counts)
        sentences.append(f"Why they were given: {listed}. The queue picks hard cases, which understates agreement.")
    if anchored := ratings.filter(source=Rating.Source.CONSOLE, blind=False).count():
        sentences.append(f"Ratings given after seeing the machine's score, which flatters it: {anchored:,}.")
    return " ".join(sentences)
