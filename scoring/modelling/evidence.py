"""How well a platform's models agree with its raters."""

import numpy as np
from django.db.models import QuerySet

from prosody_core.errors import InputError
from prosody_core.evaluation import statistics
from prosody_core.evaluation.evidence import Evidence, gather_evidence
from scoring.modelling.rated import by_response, every_rating, rating_scale, ratings_of, stored_features
from scoring.modelling.stored import load_model, score_stored
from scoring.modelling.training import NEWEST_RATING
from scoring.models import Platform, Rating, Response, StoredModel

FEWEST_UNSEEN_RATINGS = 30
QUICK_RATINGS = 1000


def platform_evidence(platform: Platform) -> Evidence:
    """The evidence on the active model. Raises `InputError` if there is none."""
    return model_evidence(platform, platform.active_model)


def model_evidence(platform: Platform, stored: StoredModel | None) -> Evidence:
    """Apply a model, or the default for None, to rated responses by test-takers whom it was not fitted on.

    Until there are enough of those, the evidence from its cross-validation stands.
    """
    model = load_model(platform, stored)
    ratings = _unseen_ratings(platform, stored)
    if stored and stored.evidence and ratings.count() < FEWEST_UNSEEN_RATINGS:
        return stored_evidence(stored)
    method = f"Ratings of {platform}'s test-takers, none of whom the model was fitted on."
    if anchored := ratings.filter(source=Rating.Source.CONSOLE, blind=False).count():
        method += f" Ratings given after seeing the machine's score, which flatters it: {anchored:,}."
    rated = by_response(ratings)
    return gather_evidence(
        list(rated.values()),
        [score_stored(data, model, min_speech_seconds=0) for data in stored_features(rated)],
        model=model.name,
        model_scale=model.scale,
        rating_scale=rating_scale(platform),
        method=method,
    )


def stored_evidence(stored: StoredModel) -> Evidence:
    """What was measured on held-out test-takers when the model was fitted."""
    if stored.evidence is None:
        raise InputError(f"{stored} was fitted elsewhere, and its report did not come with it.")
    return Evidence.from_dict(stored.evidence)


def quick_agreement(platform: Platform) -> dict[str, float | None] | None:
    """The active model's stored delivery scores against the newest ratings that it was not fitted on."""
    model, scale = platform.load_model(), rating_scale(platform)
    ratings = _unseen_ratings(platform, platform.active_model).filter(response__machine_model=model.name)
    rated = by_response(ratings, newest=QUICK_RATINGS)
    scores = dict(Response.objects.filter(pk__in=rated).values_list("pk", "machine_score__delivery"))
    if not scores:
        return None
    human, machine = np.array([(rated[pk].reference("delivery"), score) for pk, score in scores.items()]).T
    same_scale = scale.matches(model.scale)
    return {
        "responses": len(scores),
        "r": statistics.pearson(human, machine),
        "kappa": statistics.quadratic_kappa(human, machine) if same_scale else None,
        "exact": statistics.agreement(human, machine, step=scale.step) if same_scale else None,
        "adjacent": statistics.agreement(human, machine, step=scale.step, tolerance=1) if same_scale else None,
    }


def _unseen_ratings(platform: Platform, stored: StoredModel | None) -> QuerySet[Rating]:
    ratings = ratings_of(platform)
    newest = stored.load().training.get(NEWEST_RATING) if stored else None
    if newest is None:
        return ratings
    # A model names nobody, so that people can be erased: whoever had been rated by then counts as seen.
    seen = every_rating(platform).filter(pk__lte=newest)
    return ratings.exclude(response__test_taker__in=seen.values("response__test_taker"))
