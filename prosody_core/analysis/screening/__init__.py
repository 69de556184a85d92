"""Whether a recording is an answer at all, and what is doubtful about one that is."""
