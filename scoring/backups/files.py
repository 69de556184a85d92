"""The files in a backup's folder, and the manifest that holds their checksums."""

import hashlib
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from scoring.backups.dumps import dump_in
from scoring.runtime.storage import flush_to_disk

MANIFEST, NEXT_MANIFEST = "manifest.json", "manifest.next.json"
COPIES_AT_ONCE, BATCH = 8, 1000
EXAMPLES = 5


class Manifest(msgspec.Struct):
    database: str
    """The dump's SHA-256."""
    audio: dict[str, str]
    """Each recording's SHA-256."""
    discarded: list[str]
    """Recordings that the dump names, but that were erased or expired before they could be copied."""
    erasure_logs: list[str]
    """Where the installation goes on writing its erasure log."""


def read_manifest(path: Path) -> Manifest | None:
    """None if it is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Manifest)
    except FileNotFoundError, ValueError:
        return None


def manifest_path(folder: Path) -> Path:
    """The next manifest is written before the dump is replaced, and renamed after. A kill may come between the two."""
    following = read_manifest(folder / NEXT_MANIFEST)
    return folder / (NEXT_MANIFEST if following and following.database == checksum(dump_in(folder)) else MANIFEST)


def checksum(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def put_in_place(draft: Path, path: Path) -> None:
    flush_to_disk(draft)
    draft.replace(path)
    flush_to_disk(path.parent)


def for_each[T](action: Callable[[str], T], names: Collection[str]) -> dict[str, T]:
    ordered, results = sorted(names), dict[str, T]()
    with ThreadPoolExecutor(COPIES_AT_ONCE) as pool:
        for start in range(0, len(ordered), BATCH):
            batch = ordered[start : start + BATCH]
            results.update(zip(batch, pool.map(action, batch), strict=True))
    return results


def list_some(names: Collection[str]) -> str:
    more = f" and {len(names) - EXAMPLES:,} more" if len(names) > EXAMPLES else ""
    return ", ".join(sorted(names)[:EXAMPLES]) + more
