"""The queue of recordings to analyse, and the workers that drain it."""
