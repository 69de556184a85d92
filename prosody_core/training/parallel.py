"""Work on every core that must all succeed."""

from collections.abc import Callable, Sequence

from rich.console import Console
from rich.progress import track

from prosody_core.batch import Failure, map_in_workers
from prosody_core.errors import ProsodyError


def map_all[Item, T](function: Callable[[Item], T], items: Sequence[Item], *, jobs: int | None) -> list[T]:
    results = []
    outcomes = map_in_workers(function, items, jobs=jobs)
    for outcome in track(outcomes, "Analysing", total=len(items), transient=True, console=Console(stderr=True)):
        if isinstance(outcome, Failure):
            raise ProsodyError(outcome.message)
        results.append(outcome)
    return results
