"""Every speed target, measured in one run. benchmarks/README.md describes the method."""
