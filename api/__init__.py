"""The HTTP interface for platforms."""
