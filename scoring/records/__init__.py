"""Every rule for changing data: uploads, score history, ratings, sittings and erasure."""
