"""Training, evaluation, activation and rescoring of a platform's models."""
