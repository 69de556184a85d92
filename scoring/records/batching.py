"""Splitting a long list of keys across queries."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCH = 500


def in_batches(items: Iterable[T]) -> Iterator[list[T]]:
    """Lists short enough to be a query's parameters."""
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch
