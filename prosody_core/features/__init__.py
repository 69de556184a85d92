"""Stage 3: an `Analysis` becomes `Features`."""
