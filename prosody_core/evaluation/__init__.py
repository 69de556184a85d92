"""How well a model agrees with human raters. docs/evidence.md gives the formulas."""
