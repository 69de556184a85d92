"""Export, erasure and backup."""

import time
from datetime import UTC, timedelta
from pathlib import Path
from urllib.parse import quote

from benchmarks.service import Service
from benchmarks.speed.archive import LARGE, WHOLE, Archive
from benchmarks.speed.bench import Bench, markdown, timed
from benchmarks.speed.filling import add_copies

EXPORTED_A_SECOND = 10_000
EXPORT_KINDS = ("csv", "jsonl")


def export_and_erasure(bench: Bench, archive: Archive) -> None:
    newest = "SELECT updated_at FROM scoring_response WHERE platform_id = %s ORDER BY updated_at DESC LIMIT %s"
    rows, rates = [], {}
    for kind in EXPORT_KINDS:
        # Only the newest responses have metrics to export.
        for count in (WHOLE // 100, WHOLE):
            since = archive.column(newest, LARGE, count)[-1].astimezone(UTC).isoformat()
            lines, seconds = _export(archive, "responses", kind, changed_since=since)
            rows.append((f"Export responses as `{kind}`", lines, seconds))
            rates[kind] = lines / seconds
    (exam,) = archive.column("SELECT name FROM scoring_sitting ORDER BY id DESC LIMIT 1")
    rows += [
        (f"Export sittings as `{kind}`", *_export(archive, "sittings", kind, sitting=exam)) for kind in EXPORT_KINDS
    ]
    rows += [("Erase a test-taker's responses", *_erasure(archive, bench.recordings[0], count)) for count in (5, 1000)]
    bench.details["Export and erasure"] = markdown(
        ("Step", "How many", "Seconds"), [(step, f"{count:,}", f"{seconds:.2f}") for step, count, seconds in rows]
    )
    bench.record(
        "Responses exported a second",
        ", ".join(f"{rate:,.0f} as `{kind}`" for kind, rate in rates.items()),
        f"At least {EXPORTED_A_SECOND:,}",
        met=min(rates.values()) >= EXPORTED_A_SECOND,
    )


def backup(bench: Bench, service: Service, recordings: int) -> None:
    rows = [
        (step, f"{recordings:,}", f"{timed(service.manage_or_fail, 'backup', str(service.folder / 'backup')):.1f}")
        for step in ("The first backup", "Bringing it up to date")
    ]
    bench.details["Backup"] = markdown(("Step", "Recordings of 200 KB", "Seconds"), rows)


def _export(archive: Archive, name: str, kind: str, **filters: str) -> tuple[int, float]:
    """The number of rows, and the seconds that they took."""
    started = time.perf_counter()
    lines = archive.clients[LARGE].get(f"exports/{name}.{kind}", params=filters).content.count(b"\n")
    return lines - (kind == "csv"), time.perf_counter() - started


def _erasure(archive: Archive, audio: Path, count: int) -> tuple[int, float]:
    """Of a test-taker who is added for the purpose, so that the archive stays as it was."""
    add_copies(
        archive.database, archive.seeds, count, platform=LARGE, span=timedelta(minutes=1), each=count, whole=count
    )
    number, name = archive.database.execute(
        "SELECT id, external_id FROM scoring_testtaker ORDER BY id DESC LIMIT 1"
    ).fetchone()
    names = archive.column("SELECT audio_name FROM scoring_response WHERE test_taker_id = %s", number)
    files = [archive.service.data / "audio" / each for each in names]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(audio.read_bytes())
    seconds = timed(lambda: archive.clients[LARGE].request("DELETE", f"test-takers/{quote(name)}/").raise_for_status())
    if any(file.exists() for file in files):
        raise RuntimeError("The erasure left audio behind.")
    return len(files), seconds
