"""Splitting a long list of keys across queries."""

from collections.abc import Iterable, Iterator
from itertools import islice

BATCH = 500


def in_batches[T](items: Iterable[T]) -> Iterator[list[T]]:
    """Lists short enough to be a query's parameters."""
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch
