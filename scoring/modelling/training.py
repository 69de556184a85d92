"""Fitting a model to a platform's stored ratings. It touches no audio, and activates nothing."""

import re
from dataclasses import replace
from itertools import count

from django.db import transaction
from django.db.models import Max

from prosody_core.errors import InputError
from prosody_core.evaluation.evidence import Evidence
from prosody_core.features.types import Features
from prosody_core.model.model import Model
from scoring.modelling import leases
from scoring.modelling.models import Run
from scoring.modelling.rated import by_response, stored_features
from scoring.modelling.stored import NO_FEATURES
from scoring.models import Platform, SeenTestTaker, StoredModel
from scoring.records.batching import BATCH
from scoring.records.ratings.queries import counted_ratings, every_rating

NEWEST_RATING = "newest_rating"
"""The key, in a model's `training`, of the highest rating id that it could have been fitted on."""


def fit_to_stored_ratings(platform: Platform, name: str) -> tuple[Model, Evidence]:
    """Raises `InputError` if the ratings are too few, or tell nothing."""
    from prosody_core.fitting.own_model import fit_model  # The web server need not load scikit-learn.

    newest = counted_ratings(platform).aggregate(newest=Max("pk", default=0))["newest"]
    rated = by_response(platform, counted_ratings(platform).filter(pk__lte=newest))
    features = [Features.from_bytes(data) if data else NO_FEATURES for data in stored_features(rated)]
    scale = platform.rating_scale
    model, evidence = fit_model(list(rated.values()), features, name=name, scale=scale, source="stored responses")
    return replace(model, training=model.training | {NEWEST_RATING: newest}), evidence


def train(run: Run) -> None:
    model, evidence = fit_to_stored_ratings(run.platform, choose_name(run.platform, run.options["name"]))
    with transaction.atomic():
        store_model(run.platform, model, evidence)
        leases.finish(run, model=model.name)


@transaction.atomic
def store_model(platform: Platform, model: Model, evidence: Evidence | None) -> StoredModel:
    Platform.objects.select_for_update(no_key=True).get(pk=platform.pk)
    check_name(platform, model.name)
    stored = platform.stored_models.create(
        name=model.name, data=model.to_json(), evidence=evidence and evidence.to_dict()
    )
    # Whoever had been rated counts as seen. They are listed, as their ratings may be removed and imported again.
    rated = every_rating(platform).filter(pk__lte=model.training.get(NEWEST_RATING, 0))
    seen = rated.values_list("response__test_taker", flat=True).distinct()
    SeenTestTaker.objects.bulk_create((SeenTestTaker(model=stored, test_taker_id=pk) for pk in seen), BATCH)
    return stored


def choose_name(platform: Platform, wanted: str | None) -> str:
    """`wanted` if it can be used, and with none the next of `own-1`, `own-2` and so on."""
    if wanted:
        check_name(platform, wanted)
        return wanted
    taken = set(platform.stored_models.values_list("name", flat=True))
    return next(name for number in count(len(taken) + 1) if (name := f"own-{number}") not in taken)


def check_name(platform: Platform, name: str) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,99}", name) or name.casefold().startswith("default"):
        raise InputError(
            "A model's name is up to 100 letters, digits, spaces, dots and hyphens, not starting 'default'."
        )
    if platform.stored_models.filter(name=name).exists():
        raise InputError(f"{platform} already has a model called {name}. Models never change: choose another name.")
