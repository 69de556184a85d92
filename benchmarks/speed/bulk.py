"""Export and erasure in a large archive, small and large."""

from datetime import UTC, timedelta
from pathlib import Path
from urllib.parse import quote

from benchmarks.speed.archive import LARGE, WHOLE, Archive
from benchmarks.speed.bench import Bench, markdown, timed
from benchmarks.speed.filling import add_copies


def export_and_erasure(bench: Bench, archive: Archive) -> None:
    rows = [_export(archive, kind, count) for kind in ("csv", "jsonl") for count in (WHOLE // 100, WHOLE)]
    rows += [_erasure(archive, bench.recordings[0], count) for count in (5, 1000)]
    bench.details["Export and erasure"] = markdown(("Step", "Responses", "Seconds"), rows)


def _export(archive: Archive, kind: str, count: int) -> tuple[str, str, str]:
    """Of the newest responses, which have metrics to export."""
    newest = "SELECT updated_at FROM scoring_response WHERE platform_id = %s ORDER BY updated_at DESC LIMIT %s"
    since, lines = archive.column(newest, LARGE, count)[-1].astimezone(UTC).isoformat(), []
    path = f"exports/responses.{kind}?changed_since={quote(since)}"
    seconds = timed(lambda: lines.append(archive.clients[LARGE].get(path).content.count(b"\n")))
    return f"Export as `{kind}`", f"{lines[0] - (kind == 'csv'):,}", f"{seconds:.2f}"


def _erasure(archive: Archive, audio: Path, count: int) -> tuple[str, str, str]:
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
    return "Erase a test-taker", f"{len(files):,}", f"{seconds:.2f}"
