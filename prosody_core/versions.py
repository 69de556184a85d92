"""Versions of what is stored. Cheap to import."""

ANALYSIS_VERSION = 2
"""Raise it when the same audio would give another analysis: rescoring then returns to the audio."""

FEATURES_VERSION = 2
"""Raise it when the same analysis would give other features: rescoring then makes them again, without the audio."""

OLDEST_MODEL_FEATURES_VERSION = 1
"""Later features only add to this version's. Raise it when some change meaning or shape: older models then refuse."""
