"""Versions of what is stored. Cheap to import."""

ANALYSIS_VERSION = 1
"""Raise it when the same audio would give another analysis: rescoring then returns to the audio."""

FEATURES_VERSION = 1
"""Raise it when features change meaning or shape: models fitted on the old ones then refuse the new."""
