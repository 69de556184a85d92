"""Fitting the networks that judge phones, words and word stress."""
