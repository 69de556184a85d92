"""The report that a learner and their teacher read: one self-contained page for a response or a sitting."""
