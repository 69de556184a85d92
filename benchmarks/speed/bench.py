"""What the rows share: their input, their servers, and the report that they fill in."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.servers import Postgres, Redis
from benchmarks.service import Service


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def p95_ms(seconds: Sequence[float]) -> float:
    return 1000 * float(np.percentile(seconds, 95))


def require_scored(result: dict) -> dict:
    """A refusal or a failure may be quick, and must not pass for speed."""
    if result["status"] != "scored":
        raise RuntimeError(f"A recording was {result['status']}: {result['reason']}")
    return result


@dataclass
class Bench:
    recordings: list[Path]
    """Spontaneous answers of 45 s."""
    folder: Path
    archive_folder: Path
    archive_size: int
    resources: ExitStack

    targets: list[tuple[str, str, str, str]] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    """Further tables, by title."""
    facts: dict[str, float] = field(default_factory=dict)
    """What the sizing is worked out from."""

    def record(self, through: str, measured: str, target: str, *, met: bool) -> None:
        self.targets.append((through, measured, target, "Yes" if met else "**No**"))

    def spread(self, count: int) -> list[Path]:
        """Evenly through the corpus, so as to take in every kind of speaker."""
        return [self.recordings[index * len(self.recordings) // count] for index in range(count)]

    @cached_property
    def postgres(self) -> Postgres:
        return self.resources.enter_context(Postgres(self.folder / "postgres"))

    @cached_property
    def redis(self) -> Redis:
        return self.resources.enter_context(Redis(self.folder / "redis"))

    def embedded(self) -> Service:
        return Service(self.folder)

    def clustered(self) -> Service:
        self.redis.client().flushall()
        return Service(self.folder, DATABASE_URL=self.postgres.new_database(), BROKER_URL=self.redis.url)
