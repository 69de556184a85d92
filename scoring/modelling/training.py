"""Fitting a model to a platform's stored ratings. It touches no audio, and activates nothing."""

import re
from itertools import count
from typing import TYPE_CHECKING

from django.db import transaction

from prosody_core.errors import InputError
from scoring.modelling import leases
from scoring.modelling.models import Run
from scoring.modelling.rated import by_response, rating_scale, ratings_of, stored_features
from scoring.modelling.stored import NO_FEATURES
from scoring.models import Platform, StoredModel

if TYPE_CHECKING:
    from prosody_core.model.model import Model

    from prosody_core.evaluation.evidence import Evidence

STORED_RESPONSES = "stored responses"
MOST_RATINGS = 50_000


def fit_to_stored_ratings(platform: Platform, name: str) -> tuple["Model", "Evidence"]:
    """Raises `InputError` if the ratings are too few, or tell nothing."""
    from prosody_core.model.adapt import fit_model

    from prosody_core.features.types import Features

    rated = by_response(ratings_of(platform).order_by("-pk")[:MOST_RATINGS])
    features = [Features.from_bytes(data) if data else NO_FEATURES for data in stored_features(rated)]
    return fit_model(list(rated.values()), features, name=name, scale=rating_scale(platform), source=STORED_RESPONSES)


def train(run: Run) -> None:
    model, evidence = fit_to_stored_ratings(run.platform, choose_name(run.platform, run.options["name"]))
    with transaction.atomic():
        store_model(run.platform, model, evidence)
        leases.finish(run, model=model.name)


@transaction.atomic
def store_model(platform: Platform, model: "Model", evidence: "Evidence | None") -> StoredModel:
    Platform.objects.select_for_update(no_key=True).get(pk=platform.pk)
    check_name(platform, model.name)
    return platform.stored_models.create(
        name=model.name, data=model.to_json(), evidence=evidence and evidence.to_dict()
    )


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
