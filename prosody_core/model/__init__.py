"""Stage 4: a `Model` turns `Features` into `Scores`."""
