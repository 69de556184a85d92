"""Fitting a user's own model or detectors."""
