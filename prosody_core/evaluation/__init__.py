"""How well a model agrees with human raters. docs/rating.md and `evaluate --help` define the statistics."""
