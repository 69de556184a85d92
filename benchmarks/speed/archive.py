"""A web server in front of a large archive, which is made once and can be kept for later runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psycopg
import requests

from benchmarks.clips import joined_wav
from benchmarks.servers import Postgres
from benchmarks.service import Client, Service, log_in
from benchmarks.speed.bench import Bench, require_scored
from benchmarks.speed.filling import add_copies
from tests.stack import eventually, receiver

LARGE, SMALL = 1, 2
"""The platforms. The small one's responses are the oldest, which is the worst case for a scan from the newest."""
SMALL_SIZE = 200
SEEDS = 12
SEED_ITEMS = 4
"""The seeds are sent as sittings of this many items."""
WHOLE = 20_000
SPAN = timedelta(days=30)


@dataclass(frozen=True)
class Archive:
    service: Service
    database: psycopg.Connection
    clients: dict[int, Client]
    console: requests.Session
    seeds: list[str]
    """Real 45 s responses, with their audio."""
    longest: str
    """A real one of 15 minutes."""
    bytes_per_response: dict[str, float]

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.database.execute(query, values or None)]


@contextmanager
def opened(bench: Bench) -> Iterator[Archive]:
    folder = bench.archive_folder
    folder.mkdir(mode=0o711, parents=True, exist_ok=True)
    manifest = folder / "archive.json"
    with Postgres(folder / "postgres", shared_preload_libraries="pg_stat_statements") as postgres:
        made = json.loads(manifest.read_text()) if manifest.exists() else {}
        url = postgres.url(made["database"]) if made else postgres.new_database()
        settings = {"DATA_DIR": folder / "data", "DATABASE_URL": url, "BROKER_URL": bench.redis.url}
        with psycopg.connect(url, autocommit=True) as database, Service(bench.folder, **settings) as service:
            if not made:
                made = _fill(bench, Service(bench.folder, **settings), database) | {"database": database.info.dbname}
                manifest.write_text(json.dumps(made))
            service.manage_or_fail("migrate")
            service.serve("web")
            clients = {platform: Client(service.url, key) for platform, key in enumerate(made["keys"], LARGE)}
            console = log_in(service, service.url)
            yield Archive(service, database, clients, console, made["seeds"], made["longest"], made["bytes"])


def _fill(bench: Bench, service: Service, database: psycopg.Connection) -> dict[str, Any]:
    service.environment["PROSODIST_WEBHOOK_ALLOWED_NETWORKS"] = "127.0.0.1"
    with service, receiver() as hook:
        client, small = service.new_platform("Large"), service.new_platform("Small")
        service.serve()
        client.request("POST", "webhooks/", json={"url": hook.url}).raise_for_status()
        longest = client.submit(joined_wav(bench.recordings, 15 * 60), test_taker="longest")
        seeds = []
        for number, path in enumerate(bench.spread(SEEDS)):
            place = {"test_taker": f"seed-{number // SEED_ITEMS}", "sitting": "seeds", "item": f"item-{number}"}
            seeds.append(client.submit(path.read_bytes(), groups='{"l1": "es"}', **place))
        for number, seed in enumerate(seeds):
            delivery = round(require_scored(client.result(seed))["scores"]["delivery"])
            for rater, rating in (("a", delivery), ("b", max(delivery - number % 4, 0))):
                body = {"rater": rater, "delivery": rating}
                client.request("POST", f"responses/{seed}/ratings/", json=body).raise_for_status()
        require_scored(client.result(longest))
        eventually(lambda: not database.execute("SELECT FROM scoring_webhookdelivery WHERE state = 'pending'").rowcount)
    database.execute("CREATE EXTENSION pg_stat_statements")
    add_copies(database, seeds, SMALL_SIZE, platform=SMALL, span=timedelta(days=1), ago=SPAN)
    add_copies(database, seeds, bench.archive_size, platform=LARGE, span=SPAN, ago=timedelta(hours=1), whole=WHOLE)
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")
    return {"keys": [client.key, small.key], "seeds": seeds, "longest": longest, "bytes": _bytes_per_row(database)}


def _bytes_per_row(database: psycopg.Connection) -> dict[str, float]:
    """For each response, with indexes. It is taken now, as the erasures of later runs leave free space behind."""

    def size(model: str, per: str) -> float:
        query = f"SELECT pg_total_relation_size('scoring_{model}') / count(*)::float FROM scoring_{per}"
        return database.execute(query).fetchone()[0]

    return {
        "record": sum(size(model, "response") for model in ("response", "testtaker", "sitting")),
        **{model: size(model, model) for model in ("score", "storedanalysis", "storedfeatures", "webhookdelivery")},
    }
