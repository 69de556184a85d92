"""Reading a large archive through the API and the console."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from statistics import median
from urllib.parse import quote

import requests

from benchmarks.speed.archive import LARGE, SEED_ITEMS, SMALL, Archive
from benchmarks.speed.bench import Bench, markdown, p95_ms, timed

API_REQUESTS, CONSOLE_REQUESTS = 40, 20
_COUNT_QUERIES = """SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
    WHERE query NOT LIKE '%pg_stat_statements%' AND query <> 'SELECT $1'"""  # the last is Django's health check


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: list[float]
    queries: set[int]
    """Of the first request and of the last."""

    @property
    def p95(self) -> float:
        return p95_ms(self.seconds)


@dataclass(frozen=True)
class Picks:
    """Drawn from the whole archive, so that requests do not keep finding their rows in the same few pages."""

    ids: list[str]
    whole_ids: list[str]
    taker_numbers: list[int]
    takers: list[str]
    sittings: list[str]
    sitting_ids: list[int]
    items: list[str]
    times: list[datetime]


def pick(archive: Archive) -> Picks:
    rows = archive.database.execute(
        """SELECT r.id, t.id, t.external_id, s.name, s.id, r.item, r.created_at
        FROM (SELECT * FROM scoring_response WHERE platform_id = %s AND item > '' ORDER BY random() LIMIT %s) r
        JOIN scoring_testtaker t ON t.id = r.test_taker_id JOIN scoring_sitting s ON s.id = r.sitting_id""",
        (LARGE, API_REQUESTS),
    )
    ids, *others = map(list, zip(*rows, strict=True))
    whole = archive.column(
        "SELECT response_id FROM scoring_storedfeatures WHERE response_id <> %s ORDER BY random() LIMIT %s",
        archive.longest,
        API_REQUESTS,
    )
    return Picks(ids, whole, *others)


def _measure(archive: Archive, name: str, get: Callable[[str], object], paths: list[str], requests: int) -> Timing:
    def count_queries(path: str) -> int:
        archive.database.execute("SELECT pg_stat_statements_reset()")
        get(path)
        return int(archive.column(_COUNT_QUERIES)[0])

    get(paths[0])
    seconds = [timed(get, path) for path in islice(cycle(paths), requests)]
    return Timing(name, seconds, {count_queries(paths[0]), count_queries(paths[-1])})


def _report(bench: Bench, title: str, timings: list[Timing]) -> None:
    rows = (
        (
            each.name,
            f"{1000 * median(each.seconds):.0f}",
            f"{each.p95:.0f}",
            " or ".join(map(str, sorted(each.queries))),
        )
        for each in timings
    )
    bench.details[title] = markdown(("Request", "Median, ms", "p95, ms", "Queries"), rows)


def _judge(bench: Bench, archive: Archive, what: str, timings: list[Timing], limit: int, *, is_flat: bool) -> None:
    slowest = max(timings, key=lambda each: each.p95)
    stored = archive.column("SELECT count(*) FROM scoring_response")[0]
    queries = f"at most {max(max(each.queries) for each in timings)} queries" if is_flat else "queries grow with rows"
    bench.record(
        f"{what}, {stored:,} responses stored",
        f"p95 {slowest.p95:.0f} ms on the slowest of {len(timings)}; {queries}",
        f"p95 at most {limit} ms; fixed queries",
        met=slowest.p95 <= limit and is_flat,
    )


def api(bench: Bench, archive: Archive, picks: Picks) -> None:
    client = archive.clients[LARGE]
    moments = [quote(moment.astimezone(UTC).isoformat()) for moment in picks.times]
    hook = client.get("webhooks/").json()["results"][0]["id"]
    routes = {
        "A result": [f"responses/{each}/" for each in picks.whole_ids],
        "Its score history": [f"responses/{each}/scores/" for each in picks.ids],
        "A test-taker": [f"test-takers/{quote(each)}/" for each in picks.takers],
        "Test-takers": ["test-takers/"],
        "A test-taker's sittings": [f"sittings/?test_taker={quote(each)}" for each in picks.takers],
        "Responses": ["responses/"],
        "Responses changed since": [f"responses/?changed_since={each}" for each in moments],
        "A later page of those": [
            client.get(f"responses/?changed_since={each}").json()["next"] or "responses/" for each in moments
        ],
        "Responses of a test-taker": [f"responses/?test_taker={quote(each)}" for each in picks.takers],
        "Responses of a sitting": [f"responses/?sitting={each}" for each in picks.sittings],
        "Responses to an item": [f"responses/?item={each}" for each in picks.items],
        "Responses by status": [f"responses/?status={each}" for each in ("scored", "queued", "unscorable", "failed")],
        "Unscorable responses to an item": [f"responses/?status=unscorable&item={each}" for each in picks.items],
        "Webhook deliveries": [f"webhooks/{hook}/deliveries/"],
    }
    timings = [_measure(archive, name, client.get, paths, API_REQUESTS) for name, paths in routes.items()]
    small = archive.clients[SMALL].get
    timings.append(_measure(archive, "A small platform's responses", small, ["responses/"], API_REQUESTS))
    lists = ("responses/", "test-takers/", f"webhooks/{hook}/deliveries/")
    sizes = [_measure(archive, "", client.get, [f"{path}?limit=1", f"{path}?limit=500"], 0) for path in lists]
    _judge(bench, archive, "API reads", timings, 50, is_flat=all(len(each.queries) == 1 for each in sizes))
    _report(bench, "API reads", timings)
    _sittings(bench, archive, picks)


def _sittings(bench: Bench, archive: Archive, picks: Picks) -> None:
    """The copies have no audio, so the reports are on the seeds' sittings."""
    client = archive.clients[LARGE]
    finalised = []
    for taker, name in list(zip(picks.takers, picks.sittings, strict=True))[::2]:
        answer = client.request("POST", "sittings/finalise/", json={"test_taker": taker, "sitting": name})
        finalised += [answer.json()["id"]] if answer.ok else []  # One with a failed response is refused.
    real = [each["id"] for each in client.get("sittings/?sitting=seeds").json()["results"]]
    links = [client.request("POST", f"sittings/{each}/report/links/", json={}).json()["url"] for each in real]

    def get(path: str) -> object:
        return requests.get(path, timeout=120).raise_for_status() if path in links else client.get(path)

    def measure(routes: dict[str, list[str]]) -> list[Timing]:
        return [_measure(archive, name, get, paths, API_REQUESTS) for name, paths in routes.items()]

    open_ones = [f"sittings/{each}/" for each in picks.sitting_ids[1::2]]
    reads = measure({"An open sitting": open_ones, "A finalised sitting": [f"sittings/{each}/" for each in finalised]})
    _judge(bench, archive, "A sitting", reads, 50, is_flat=all(len(each.queries) == 1 for each in reads))
    reports = measure(
        {
            f"The report on {SEED_ITEMS} answers of 45 s": [f"sittings/{each}/report/" for each in real],
            "The same by its link": links,
            "The report on one of them": [f"responses/{each}/report/" for each in archive.seeds],
        }
    )
    _judge(
        bench, archive, "A report, with its sound", reports, 300, is_flat=all(len(one.queries) == 1 for one in reports)
    )
    lists = {"Sittings": ["sittings/"], "Sittings of an exam": [f"sittings/?sitting={each}" for each in picks.sittings]}
    _report(bench, "Sittings and reports", reads + reports + measure(lists))


def console(bench: Bench, archive: Archive, picks: Picks) -> None:
    def get(path: str, platform: int = LARGE) -> None:
        answer = archive.console.get(f"{archive.service.url}/admin/platforms/{platform}/{path}", timeout=120)
        if not answer.ok or "/login/" in answer.url:
            raise RuntimeError(f"{path} got {answer.status_code} from {answer.url}.")

    kinds = ("flagged", "overridden", "disputed", "unscorable", "failed", "level-1", "level-4")
    lists = {
        "Overview": [""],
        "Overview by week": ["?period=weeks"],
        "Responses": ["responses/"],
        "A later page": [f"responses/?before={each}" for each in picks.ids],
        **{f"Responses: {kind}": [f"responses/?show={kind}"] for kind in kinds},
        "Responses to an item": [f"responses/?item={each}" for each in picks.items],
        "Responses of a sitting": [f"responses/?sitting={each}" for each in picks.sittings],
        "Responses up to a day": [f"responses/?until={each.date()}" for each in picks.times],
        "Search for a test-taker": [f"responses/?q={quote(each)}" for each in picks.takers],
        "Search for part of an id": [f"responses/?q={each[:3]}" for each in picks.takers],
        "Test-takers": ["test-takers/"],
        "A test-taker": [f"test-takers/{each}/" for each in picks.taker_numbers],
        "Sittings": ["sittings/"],
        "Sittings of an exam": [f"sittings/?sitting={each}" for each in picks.sittings],
        "A sitting": [f"sittings/{each}/" for each in picks.sitting_ids],
        "Review queue": ["review/"],
        "Next to review": ["review/next/"],
        **{name.title(): [f"{name}/"] for name in ("ratings", "models", "runs", "integration")},
    }
    timings = [_measure(archive, name, get, paths, CONSOLE_REQUESTS) for name, paths in lists.items()]
    for name, path in (("A small platform's responses", "responses/"), ("A small platform's ratings", "ratings/")):
        timings.append(_measure(archive, name, lambda path: get(path, SMALL), [path], CONSOLE_REQUESTS))
    # A full page against one with a few rows, which needs a query to find its test-taker.
    counts = {each.name: max(each.queries) for each in timings}
    is_flat = (
        counts["Responses"] <= counts["Search for a test-taker"]
        and counts["Ratings"] == counts["A small platform's ratings"]
    )
    _judge(bench, archive, "Console lists", timings, 300, is_flat=is_flat)

    for length, ids in (("45 s", archive.seeds), ("15 minutes", [archive.longest])):
        for name, part in ((f"The response page, {length}", ""), (f"Its playable audio, {length}", "audio/")):
            timings.append(_measure(archive, name, get, [f"responses/{each}/{part}" for each in ids], 5))
    _report(bench, "Console pages", timings)
