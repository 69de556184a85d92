"""Using stored features and scores straight from their columns, without building records."""

from typing import Any

from prosody_core.errors import IncompatibleFeaturesError, InputError, Notice
from prosody_core.features.types import Features
from prosody_core.model.model import Model, default_model
from prosody_core.model.scores import Scale, Scores
from prosody_core.model.scoring import score_features
from scoring.models import Platform, StoredModel
from scoring.models.scores import scale_of

NO_FEATURES = Notice("no_features", "No features are stored that this model can use.")


def load_model(platform: Platform, stored: StoredModel | None) -> Model:
    """One of the platform's models, with the platform's own cuts; None is the default."""
    if stored and stored.platform_id != platform.pk:
        raise InputError("That model belongs to another platform.")
    return platform.with_own_cuts(stored.load() if stored else default_model())


def score_stored(data: bytes | None, model: Model, *, min_speech_seconds: float | None = None) -> Scores | Notice:

    try:
        return (
            score_features(Features.from_bytes(data), model, min_speech_seconds=min_speech_seconds)
            if data
            else NO_FEATURES
        )
    except IncompatibleFeaturesError:
        return NO_FEATURES


def stored_scale(row: Any) -> Scale:
    """The current score's scale, from a row with `scale_low`, `scale_high` and `current_score__bands`."""
    return scale_of(row.scale_low, row.scale_high, row.current_score__bands)
