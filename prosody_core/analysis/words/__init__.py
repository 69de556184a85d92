"""Which words were said, when, and how sure that is."""
