"""Ratings: who gave them, appending them, and importing them from a file."""
