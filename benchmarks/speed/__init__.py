"""Every speed target, measured in one run. docs/performance.md describes the method."""
