"""Stage 2: a `Recording` becomes an `Analysis`."""
